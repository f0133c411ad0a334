// What the page says first, and the way from there to the log's own lines.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { AMBER, GREEN, PHONE, RED, isInSight, number, onPage, press, rows, style, text, texts } from "./driving.js";

function logLine(citation) {
  const [file, line] = citation.split(":");
  return readFileSync(`examples/cluster-1.29/${file}`, "utf8").split("\n")[line - 1];
}

for (const [size, options] of Object.entries({ desktop: {}, phone: PHONE })) {
  onPage(`every citation of the verdict opens its line in sight on a ${size}`, "example", options, async (page) => {
    const opened = [];
    for (const cite of await page.locator(".verdict cite").all()) {
      await cite.locator("button").click();
      assert.equal(await text(page, ".detail mark"), logLine(await cite.innerText()));
      const parts = [".detail h3", ".detail mark", ...((await number(page, ".tree")) ? [".tree"] : [])];
      for (const part of parts) assert.ok(await isInSight(page, part), `${part} of ${await cite.innerText()}`);
      opened.push(await text(page, ".detail h3"));
      await page.goBack();
      await page.waitForFunction((node) => node.getBoundingClientRect().top >= 0, await cite.elementHandle());
    }
    assert.equal(opened.length, 9);
    assert.match(opened.join("\n"), /^Log line.*^GuaranteedUpdate etcd3.*^Create widgets/ms);
  });
}

onPage("an event and a milestone open their lines", "example", {}, async (page) => {
  assert.equal(await number(page, "[data-line]:not(:has(button))"), 0);
  for (const cite of (await page.locator(".moments cite").all()).slice(-3)) {
    await cite.locator("button").click();
    assert.equal(await text(page, ".detail mark"), logLine(await cite.getAttribute("data-line")));
  }
});

onPage("a request that a webhook refused looks failed", "example", {}, async (page) => {
  const row = page.locator(".list button", { hasText: "Create widgets" });
  await row.click();
  assert.match(await row.innerText(), /✗/);
  assert.match(await text(page, ".failure"), /Failed: .*widgets.lab.example.*context deadline exceeded/);
  assert.match(await text(page, ".span.failed"), /^Call validating webhook/);
  assert.match(await text(page, ".excerpts"), /apiserver.log:254\s+W1225 .* failing closed/);
  assert.deepEqual([await style(row, "color"), await style(page.locator(".request.selected"), "backgroundColor")], [RED, RED]);
});

onPage("restarts that were never seen ready are not green", "boot-killed-1.29", {}, async (page) => {
  assert.equal(await text(page, "h1"), "Ready by 5.51 s, then 3 restarts not seen to be ready");
  assert.equal(await style(page.locator("h1"), "color"), AMBER);
  assert.deepEqual(await texts(page, "summary em"), Array(3).fill("not seen ready"));
});

onPage("the verdict leads with the longest wait", "boot-hook-fails-1.34", {}, async (page) => {
  assert.match(await text(page, ".verdict dd"), /^The API was ready by 71.5 s. The longest phase was "[^"]*waiting for etcd\)": 59.8 s/);
});

onPage("a phone names members and events, and shows an election once", "ha-1.29", PHONE, async (page) => {
  const members = (await texts(page, "summary .name")).filter((name) => name.startsWith("etcd"));
  assert.deepEqual(members, [1, 2, 3].map((member) => `etcd cp-${member} 3.5.16`));
  const events = await texts(page, ".lane .event");
  assert.ok(events.length >= 4 && events.every((label) => /^(webhook|leader election)/.test(label)), `${events}`);
  assert.equal((await rows(page, ".moments")).filter((row) => row[2].startsWith("leader election")).length, 1);
  assert.equal(events.filter((label) => label.startsWith("leader election")).length, 1);
  assert.ok((await page.locator(".source").boundingBox()).height < 5 * 21);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

onPage("the terminal's warnings are at the top", "boot-etcd-never-1.34", {}, async (page) => {
  assert.match(await text(page, ".warnings"), /etcd.log holds no record of a Kubernetes or etcd log/);
  assert.ok(await isInSight(page, ".warnings"));
  assert.match(await text(page, "footer"), /The log names no year/);
});

onPage("the cause comes first, and one key opens its line", "example", {}, async (page) => {
  assert.ok(await isInSight(page, ".cause"));
  assert.match(await text(page, ".cause"), /etcd waited for its disk.*slow-disk.*iostat -x/s);
  await page.keyboard.press("c");
  assert.equal(await text(page, ".detail mark"), logLine("etcd.log:152"));
});

const COLOURS = [
  ["kubeadm", /^Started up in 66.6 s; 1 stall/, "healthy", GREEN],
  ["calm", /^Ready by 7.22 s/, "healthy", GREEN],
  ["example", /with 2 stalls/, "troubled", RED],
  ["nothing", /^The filter kept nothing$/, "health unknown", AMBER],
  ["nodes-half", /^Started up in .*1 of 2 nodes seen Ready$/, "health unknown", AMBER],
];
for (const [name, headline, health, colour] of COLOURS) {
  onPage(`the colours of ${name} follow its health`, name, {}, async (page) => {
    assert.match(await text(page, "h1"), headline);
    assert.deepEqual([await text(page, ".health"), await style(page.locator("h1"), "color")], [health, colour]);
    // The two logs have the same failed call to a webhook.
    const events = await page.locator(".moments .error").evaluateAll((all) => all.map((error) => getComputedStyle(error).color));
    assert.deepEqual(events.map((one) => one === RED), { calm: [false], example: [true] }[name] ?? []);
    assert.equal(await number(page, ".lane .event.failed"), Number(name === "example"));
  });
}

onPage("a webhook's citation opens the request that it refused", "example", {}, async (page) => {
  await page.locator(".verdict dd", { hasText: "failed closed" }).getByRole("button").click();
  assert.match(await text(page, ".detail"), /^Create widgets.*Failed: .*apiserver.log:254/s);
  await page.locator(".moments tr", { hasText: "webhook widgets" }).locator("[data-mark]").click();
  await press(page, "Find the 1 slow request known to have called this webhook");
  assert.match(await text(page, ".detail h3"), /^Create widgets/);
});
