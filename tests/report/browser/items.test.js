// Whatever the page shows can be searched for, opened as itself, and linked to.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { PHONE, href, isInSight, onPage, started, text, texts, type } from "./driving.js";

for (const name of ["nodes-4", "disk-full", "slow-pods", "kind-1.30-four-nodes", "minikube-1.34-slow-download"]) {
  onPage(`each row of ${name} opens under its own name and length`, name, PHONE, async (page) => {
    const opened = await page.evaluate(() =>
      [...document.querySelectorAll(".row.phase")].map((row) => {
        const control = row.querySelector("button");
        control.click();
        return [`${control.textContent} ${row.querySelector(".took").textContent},`, document.querySelector(".detail h3").textContent];
      }),
    );
    assert.ok(opened.length > 10);
    assert.deepEqual(opened.filter(([row, heading]) => !heading.startsWith(row)), []);
    await page.locator(".path .phase button").last().click();
    assert.ok(await isInSight(page, ".detail figcaption"));
  });
}

const FOUND = [
  ["slow-pods", "shop/quick", "pod:shop/quick"],
  ["slow-pods", "shop", "add-on:shop"],
  ["example", "saving", "saving:stalls"],
  ["errors", "error", "error:"],
  ["kubeadm", "coverage containerd from", "coverage:containerd"],
];
for (const [name, query, id] of FOUND) {
  onPage(`the search finds ${id}, and a link opens it`, name, {}, async (page) => {
    await type(page, query);
    await page.keyboard.press("Enter");
    const [, link] = /open=([^&]*)/.exec(await href(page));
    assert.ok(link.startsWith(id), link);
    const detail = await text(page, ".detail");
    await page.goto((await href(page)).replace(/\?.*/, `?again#open=${link}`));
    await started(page);
    assert.ok((await text(page, ".detail")) === detail && (await isInSight(page, ".detail h3")));
  });
}

onPage("every cited line is found as the terminal prints it, and so is a user agent", "example", {}, async (page) => {
  const found = await page.evaluate(() => {
    const box = document.querySelector(".search");
    const first = (query) => {
      box.value = query;
      box.dispatchEvent(new Event("input"));
      return document.querySelector(".detail").innerText;
    };
    const lines = new Set([...document.querySelectorAll("cite[data-line]")].map((cite) => cite.dataset.line));
    return [...lines].map((line) => [line, first(`[examples/cluster-1.29/${line}]`)]);
  });
  assert.ok(found.length > 15);
  assert.deepEqual(found.filter(([line, detail]) => !detail.split("\n").includes(line)), []);
  const [, agent] = /user-agent:(kube-controller-manager[^,]*)/.exec(readFileSync("examples/cluster-1.29/apiserver.log", "utf8"));
  await type(page, agent);
  assert.match(await text(page, ".detail h3"), /by kube-controller-manager/);
});

onPage("a request for just that URL or on just that line comes before slower ones", "clients", {}, async (page) => {
  for (const query of ["/api/v1/nodes/n1", "stdin:3"]) {
    await type(page, query);
    const objects = await texts(page, ".list .object");
    assert.ok(objects[0] === "n1" && objects.length > 4, `${objects}`);
  }
});

onPage("a quick request's audit id gets the flags that find it", "audit", {}, async (page) => {
  const events = String(gunzipSync(readFileSync("examples/audit-1.31/audit.log.gz")));
  const { auditID } = JSON.parse(events.split("\n").find((line) => line.includes('"ResponseComplete"')));
  await type(page, auditID);
  assert.match(await text(page, ".remarks"), /^This page has only slow requests/);
  const flags = (await text(page, ".remarks code")).split(" ");
  const again = execFileSync(process.env.KUBE_RETRACE, ["report", "examples/audit-1.31", "--output=-", ...flags], { stdio: "pipe" });
  assert.match(String(again), /<h1>1 slow operation kept/);
});
