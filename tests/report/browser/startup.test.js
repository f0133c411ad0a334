// A start-up's critical path and its nodes.

import assert from "node:assert/strict";
import { AMBER, GREEN, PHONE, RED, number, onPage, style, text, texts } from "./driving.js";

onPage("the critical path tiles the start-up, with no script", "nodes-4", { javaScriptEnabled: false }, async (page) => {
  assert.match(await text(page, "h1"), /^Started up in 32.9 s/);
  assert.equal(await style(page.locator("h1"), "color"), GREEN);
  const track = await page.locator(".path summary svg").boundingBox();
  let reached = track.x;
  for (const bar of await page.locator(".path .phase rect").all()) {
    const { x, width } = await bar.boundingBox();
    assert.ok(Math.abs(x - reached) < 5, `${x} follows ${reached}`);
    reached = x + width;
  }
  assert.ok(Math.abs(reached - track.x - track.width) < 3);
  assert.deepEqual(await texts(page, ".node summary b"), ["worker-3", "worker-2", "worker-1", "cp-1"]);
  await page.locator(".node summary").first().click();
  assert.match(await text(page, ".node[open]"), /kubelet started\s+\+27.1 s.*pull image kindnet-x2k4q\s+4.00 s.*node Ready\s+\+32.9 s/s);
});

onPage("400 nodes take little room, and each can be found", "nodes-400", PHONE, async (page) => {
  assert.equal(await number(page, ".node:visible"), 8);
  assert.match(await text(page, ".other-nodes summary"), /^392 more nodes: 392 Ready after 24.4 s to 33.3 s/);
  assert.match(await text(page, ".explorer .left-out"), /Work is drawn for 50 of 400 nodes/);
  await page.locator(".other-nodes > summary").click();
  assert.equal(await number(page, ".node:visible"), 400);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.locator(".search").fill("worker-3");
  assert.match(await text(page, ".detail h3"), /^worker-3 /);
  assert.match(await text(page, ".detail .target"), /node Ready \+32.9 s/);
  assert.match(await text(page, ".detail mark"), /just became ready/);
  // The control plane was the first to be Ready, but it is on the critical path.
  await page.locator(".search").fill("etcd-cp-1");
  assert.match(await text(page, ".detail .target"), /^kube-system\/etcd-cp-1 on cp-1/);
});

onPage("the search finds a pod, and a link keeps it", "nodes-4", {}, async (page) => {
  await page.locator(".search").fill("kindnet-v92hj");
  await page.locator(".list button").first().click();
  await page.reload();
  assert.match(await text(page, ".detail .target"), /^kube-system\/kindnet-v92hj on cp-1 · running at \+22.2 s.*create sandbox/);
  assert.match(await text(page, ".detail mark"), /Name:kindnet-cni/);
  assert.deepEqual((await texts(page, ".lane .title")).slice(0, 4), ["Critical path", "Nodes", "Pods", "Boots"]);
});

for (const name of ["nodes-failed", "kind-1.36-failed-cgroup-v1"]) {
  onPage(`${name} is red, with its last words`, name, {}, async (page) => {
    assert.equal(await style(page.locator("h1"), "color"), RED);
    assert.equal(await style(page.locator(".path .row.failed rect"), "fill"), RED);
    assert.equal(await number(page, ".startup .ready-mark"), 0);
    await page.locator(".node.failed summary").click();
    assert.match(await text(page, ".node .fatal"), /cgroup/);
    assert.equal(await number(page, ".node .row.failed"), 1);
    assert.equal(await number(page, "img"), 0);
  });
}

onPage("a start-up that was not seen to finish is not green", "nodes-unknown", {}, async (page) => {
  assert.equal(await style(page.locator("h1"), "color"), AMBER);
  assert.equal(await number(page, ".startup .ready-mark"), 0);
  assert.deepEqual(await texts(page, ".startup summary em"), ["not seen to finish", "not seen Ready"]);
});

for (const [name, wait] of [["nodes-4", /wait to be joined\s+2[67].\d s/], ["kind-1.30-four-nodes", /wait to be joined\s+29.\d s/]]) {
  onPage(`each worker of ${name} has a row for its wait to be joined`, name, {}, async (page) => {
    const lanes = await page.locator(".startup:not(.pods) .node").allTextContents();
    assert.deepEqual(lanes.map((lane) => wait.test(lane)), [true, true, true, false]);
  });
}

onPage("a pod says when it ran and when it was Ready", "slow-pods", {}, async (page) => {
  const times = /running at \+40.1 s, Ready at \+74.7 s/;
  assert.match(await page.locator(".pods summary", { hasText: "waits-for-probe" }).innerText(), times);
  await page.locator(".search").fill("waits-for-probe");
  assert.match(await text(page, ".detail .target"), times);
});

onPage("a pod in a crash loop is red wherever it is drawn", "disk-full", {}, async (page) => {
  const bar = (pod) => style(page.locator(`.lane .bar[title^="${pod}"]`), "backgroundColor");
  assert.deepEqual([await bar("etcd-cp-1: failed"), (await bar("kube-scheduler-cp-1")) === RED], [RED, false]);
  assert.equal(await style(page.locator(".pods summary", { hasText: "etcd-cp-1" }).locator("em"), "color"), RED);
});
