// A start-up's critical path and its nodes.

import assert from "node:assert/strict";
import { PHONE, isInSight, number, onPage, style, text, texts } from "./driving.js";

const [GREEN, AMBER, RED] = ["rgb(26, 122, 60)", "rgb(154, 91, 0)", "rgb(198, 43, 50)"];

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

for (const [name, options] of [["nodes-4", PHONE], ["kind-1.30-four-nodes", {}], ["minikube-1.34-slow-download", {}]]) {
  onPage(`each stage of ${name} opens itself with its line`, name, options, async (page) => {
    const cites = await page.locator(".path [data-line]").all();
    assert.ok(cites.length >= 6);
    for (const cite of cites) {
      await cite.locator("button").click();
      assert.ok((await text(page, ".detail h3")).startsWith(await cite.innerText()));
      assert.equal(await text(page, ".detail figcaption"), await cite.getAttribute("data-line"));
      assert.ok(await isInSight(page, ".detail mark"));
    }
    assert.equal(await number(page, ".startup [data-line]:not(:has(button))"), 0);
  });
}

onPage("400 nodes take little room, and each can be found", "nodes-400", PHONE, async (page) => {
  assert.equal(await number(page, ".node:visible"), 8);
  assert.match(await text(page, ".other-nodes summary"), /^392 more nodes: 392 Ready after 24.4 s to 33.3 s/);
  assert.match(await text(page, ".explorer .left-out"), /Work and pods are here for 50 of 400 nodes/);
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
  await page.locator(".search").fill("kindnet worker-2");
  await page.locator(".list button").first().click();
  await page.reload();
  assert.match(await text(page, ".detail .target"), /^kube-system\/kindnet-x2k4q on worker-2 · create sandbox.*pull image \S+ 4.00 s/);
  assert.match(await text(page, ".detail mark"), /returns successfully/);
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
