// Clicks through the parts of the report.

import assert from "node:assert/strict";
import { PHONE, isInSight, number, onPage, press, rows, started, style, text, type } from "./driving.js";

onPage("the verdict and the waterfall need no script", "example", { javaScriptEnabled: false }, async (page) => {
  assert.equal(await text(page, "h1"), "Ready by 7.36 s, with 2 stalls");
  assert.match(await text(page, ".verdict dd"), /^The API was ready by 7.36 s/);
  const box = (name) => page.locator(".row", { hasText: name }).locator("rect").boundingBox();
  const [boot, phase, next] = [await box("kube-apiserver"), await box("priority classes"), await box("RBAC")];
  assert.ok(Math.abs(phase.width / boot.width - 2.85 / 7.22) < 0.01);
  assert.ok(Math.abs(phase.x + phase.width - next.x) < 1);
  assert.equal(await page.getByText("leader election", { exact: true }).isVisible(), false);
  await page.locator("summary", { hasText: "etcd" }).click();
  assert.equal(await page.getByText("leader election", { exact: true }).isVisible(), true);
  assert.equal(await page.locator(".toolbar").isVisible(), false);
});

onPage("a request opens its spans, attributes and lines", "example", {}, async (page) => {
  const lanes = await page.locator(".lane .title").allInnerTexts();
  assert.deepEqual(lanes, ["Boots", "Stalls", "Requests", "etcd", "Events", "Milestones"]);
  await page.locator('.request[title^="Create replicasets"]').click();
  assert.match(await text(page, ".detail h3"), /Create replicasets 1.80 s, by kube-controller-manager/);
  assert.deepEqual((await page.locator("button.span .name").allInnerTexts()).slice(1), [
    "Create etcd3",
    "Txn call succeeded",
    "etcd transaction certain join",
    "process raft request",
  ]);
  assert.match(await text(page, ".attributes"), /url.path\s+\/apis\/apps\/v1\/namespaces\/demo\/replicasets/);
  assert.match(await text(page, ".excerpts"), /apiserver.log:243\s+I1225 .*Trace\[814792632\].* END\s+etcd.log:152/s);
  await page.locator(".span", { hasText: "etcd transaction" }).click();
  assert.match(await text(page, ".attributes"), /response_revision/);

  await press(page, "apiserver.log:189");
  assert.match(await text(page, ".detail h3"), /^GuaranteedUpdate etcd3/);
});

onPage("doubtful and unlogged time look different", "example", {}, async (page) => {
  const look = (selector) => style(page.locator(selector), "backgroundImage", "backgroundColor", "borderStyle");
  await page.locator(".list button", { hasText: "Create widgets" }).click();
  assert.match(await text(page, ".tree"), /≤ 2.00 s/);
  const looks = [await look(".tree .exact"), await look(".tree .upper-bound"), await look(".lane .inferred")];
  await page.locator(".list button", { hasText: "2.82 s" }).click();
  assert.match(await text(page, ".span.unlogged"), /not logged\s+1.40 s/);
  const [whole, gap] = [await page.locator(".tree .bar").first().boundingBox(), await page.locator(".tree .bar.unlogged").first().boundingBox()];
  assert.ok(Math.abs(gap.x - whole.x) < 1 && Math.abs(gap.width / whole.width - 0.5) < 0.02);
  assert.equal(new Set([...looks, await look(".tree .bar.unlogged")]).size, 4);
});

onPage("the tables filter the timeline", "example", {}, async (page) => {
  const bars = () => number(page, ".request:not(.etcd)");
  const all = await bars();
  for (const [name, slow] of await rows(page, ".ranking")) {
    await page.locator(`.ranking [value="${name}"]`).focus();
    await page.keyboard.press("Enter");
    assert.equal(await bars(), Number(slow));
    await page.keyboard.press("Enter");
  }
  await press(page, "kube-controller-manager");
  await press(page, "leases");
  assert.deepEqual([await bars(), await number(page, ".list li")], [1, 1]);
  assert.match(await text(page, ".detail h3"), /Get leases .* by kube-controller-manager/);
  await press(page, "resource: leases ×");
  await press(page, "client: kube-controller-manager ×");
  assert.equal(await bars(), all);
});

onPage("the mouse zooms", "example", {}, async (page) => {
  const length = async () => parseFloat(await text(page, ".range"));
  await press(page, "Zoom in");
  assert.ok(Math.abs((await length()) - 14.05) < 0.1);
  await press(page, "Whole log");
  await page.locator(".timeline").scrollIntoViewIfNeeded();
  const { x, y, width } = await page.locator(".timeline .backdrop").boundingBox();
  await page.mouse.move(x + 0.75 * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + 0.5 * width, y + 5);
  await page.mouse.up();
  assert.ok(Math.abs((await length()) - 7.03) < 0.1);
  assert.match(await text(page, ".tally"), /^8 of 44/);
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -200);
  await page.keyboard.up("Control");
  await page.locator(".range", { hasText: /^2\.\d\d s/ }).waitFor();
  await press(page, "+3.36 s");
  assert.match(await text(page, ".range"), /^4.3\d s from 2026-12-25 11:41:27/);
});

onPage("the keyboard is enough", "example", {}, async (page) => {
  const tabTo = async (selector) => {
    for (let tabs = 0; (await number(page, `${selector}:focus`)) === 0; tabs++) {
      assert.ok(tabs < 60, `${selector} is out of reach`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(".timeline");
  assert.equal(await style(page.locator(".timeline"), "outlineStyle"), "solid");
  for (const key of ["+", "+", "ArrowRight", "ArrowDown"]) await page.keyboard.press(key);
  assert.match(await text(page, ".range"), /^7.0\d s from 2026-12-25 11:41:37/);
  const first = await text(page, ".detail .target");
  assert.match(first, /11:41:41/);
  await page.keyboard.press("ArrowDown");
  assert.notEqual(await text(page, ".detail .target"), first);
  await page.keyboard.press("ArrowUp");
  assert.equal(await text(page, ".detail .target"), first);
  await page.keyboard.press("0");
  await tabTo(".list button");
  await page.keyboard.press("Enter");
  await tabTo(".span:nth-child(2)");
  await page.keyboard.press("Enter");
  assert.match(await text(page, ".attributes h4"), /initial value restored/);
});

for (const colorScheme of ["dark", "light"]) {
  onPage(`a narrow ${colorScheme} window is readable`, "example", PHONE, async (page) => {
    await page.emulateMedia({ colorScheme });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const luminance = (colour) => {
      const linear = (value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4);
      const [red, green, blue] = colour.match(/\d+/g).map(linear);
      return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const paper = luminance(await style(page.locator("body"), "backgroundColor"));
    assert.equal(paper > 0.5, colorScheme === "light");
    for (const selector of ["h1", "dd", "cite", "cite button", ".error", ".row.stalls"]) {
      const ink = luminance(await style(page.locator(selector), "color"));
      assert.ok(Math.max(ink / paper, paper / ink) >= 4.5, `the contrast of ${selector}`);
    }
  });
}

onPage("a crash loop shows each attempt and the last words", "crash", {}, async (page) => {
  assert.equal(await text(page, ".last-words samp"), "no storage");
  assert.deepEqual([await number(page, "details.failed"), await number(page, ".lane .boot.failed")], [2, 2]);
  await page.locator(".lane .boot").last().click();
  assert.match(await text(page, ".range"), /^30.4 s/);
  await page.keyboard.press("ArrowDown");
});

onPage("log text stays text", "hostile", PHONE, async (page) => {
  const hostile = "</script><script>alert(1)</script><img/src=x/onerror=alert(2)><!--";
  for (const control of await page.locator(".ranking button").all()) await control.click();
  await page.reload();
  assert.equal(await number(page, ".list li"), 1);
  for (const selector of [".last-words", ".target", ".tree", ".attributes", "pre"]) {
    assert.ok((await text(page, selector)).includes(hostile), selector);
  }
  assert.equal(await text(page, ".chip"), `client: <i>"'&amp;\\u{202e}x ×`);
  assert.deepEqual([await number(page, "img"), await number(page, "script")], [0, 2]);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

onPage("the policy would stop markup that got through", "crash", {}, async (page, trouble) => {
  const refused = await page.evaluate(() => {
    const violation = new Promise((done) => addEventListener("securitypolicyviolation", done));
    document.body.append(Object.assign(document.createElement("style"), { textContent: "h1 { display: none }" }));
    return violation.then((event) => event.originalPolicy);
  });
  assert.match(refused, /^default-src 'none'; style-src 'sha256-\S+'; script-src 'sha256-\S+';/);
  assert.ok(await page.locator("h1").isVisible());
  assert.match(trouble.pop(), /Content Security Policy/);
});

onPage("separate clusters do not affect each other", "separate", {}, async (page) => {
  assert.equal(await number(page, "nav a"), 2);
  await press(page, "lab-client");
  await page.locator("nav a").first().click();
  await page.reload();
  const tallies = await page.locator(".tally").allInnerTexts();
  assert.deepEqual(tallies.map((tally) => tally.split(" op")[0]), ["1 of 1", "3 of 44"]);
});

for (const name of ["example", "disk-full", "errors", "kind-1.30-four-nodes", "kind-1.36-failed-cgroup-v1"]) {
  onPage(`the chart of ${name} is on the first screen, under the answer`, name, {}, async (page) => {
    for (const viewport of [PHONE.viewport, page.viewportSize()]) {
      await page.setViewportSize(viewport);
      await page.reload();
      await started(page);
      const tops = await page.evaluate(() => [".answer", ".chart .row", ".verdict"].map((part) => document.querySelector(part).getBoundingClientRect().top));
      assert.ok(tops[0] < tops[1] && tops[1] < tops[2] && tops[1] + 16 < viewport.height, `${tops}`);
    }
  });
}

for (const name of ["audit", "slow-pods", "kind-1.30-four-nodes"]) {
  onPage(`a phone cuts no name, title or column of ${name}`, name, PHONE, async (page) => {
    await type(page, "kube-system");
    const [checked, cut] = await page.evaluate(() => {
      for (const lane of document.querySelectorAll("details")) lane.open = true;
      const parts = [...document.querySelectorAll(".row .name, .row small, .list .name, .list .object, .load :is(td, th), .lane .title")];
      const limit = (part) => (part.matches(".title") ? part.nextSibling.getBoundingClientRect().left : innerWidth);
      const isCut = (part) => part.scrollWidth > part.clientWidth + 1 || part.getBoundingClientRect().right > limit(part);
      return [parts.length, parts.filter(isCut).map((part) => part.textContent)];
    });
    assert.ok(checked > 100);
    assert.deepEqual(cut, []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  });
}

onPage("a tap on a bar gives the whole of a name that it has no room for", "slow-pods", PHONE, async (page) => {
  await page.locator('.lane .bar[title^="kube-controller-manager-cp-1"]').click();
  assert.equal(await text(page, ".chosen"), "kube-controller-manager-cp-1, 34.0 s");
  assert.ok(await isInSight(page, ".chosen"));
});
