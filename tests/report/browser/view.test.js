// Narrowing the view by search, stall, zoom and filter, and keeping it in the address.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { address } from "./launch.js";
import { PHONE, href, isInSight, number, onPage, press, rows, started, text, texts, type } from "./driving.js";

const CLIENTS = '[data-field="client"]';
const seen = async (page) => [
  ...(await texts(page, ".range, .chip, .tally, .detail h3, .detail .target")),
  await page.locator(".search").inputValue(),
];

onPage("a reload, a new tab, Back and Forward keep the view", "example", {}, async (page) => {
  const steps = [
    () => press(page, "+3.36 s"),
    () => press(page, "kube-apiserver"),
    () => page.locator(".search").pressSequentially("apiserv"),
    () => page.locator(".list button").nth(2).click(),
    () => press(page, "Zoom out"),
  ];
  const views = [await seen(page)];
  for (const step of steps) {
    await step();
    views.push(await seen(page));
  }
  assert.equal(new Set(views.map(String)).size, views.length);
  await page.reload();
  assert.deepEqual(await seen(page), views.at(-1));
  const tab = await page.context().newPage();
  await tab.goto(await href(page));
  assert.deepEqual(await seen(tab), views.at(-1));
  assert.ok(await isInSight(tab, ".detail h3"));
  await tab.close();
  for (const view of views.slice(0, -1).reverse()) {
    await page.goBack();
    assert.deepEqual(await seen(page), view);
  }
  await page.goForward();
  assert.deepEqual(await seen(page), views[1]);
});

const MARKUP = "<img src=x onerror=alert(1)>";
const keys = ["from", "to", "stall", "client", "resource", "q", "open"];
const hash = `#${keys.map((key) => `${key}=${encodeURIComponent(MARKUP)}`).join("&")}&__proto__=%E0%A4%`;
onPage("text from the address stays text", "example", { hash, ...PHONE }, async (page) => {
  assert.equal(await text(page, ".chip"), `client: ${MARKUP} ×`);
  assert.equal(await text(page, ".remarks p"), `The address names ${MARKUP}, which is not on this page.`);
  assert.deepEqual([await number(page, "img"), await text(page, ".detail")], [0, ""]);
  assert.match(await text(page, ".range"), /^28.1 s/);
  await page.goto((await href(page)).replace(/#.*/, "#from=2999-01-01&to=1999-01-01&open=constructor:"));
  assert.match(await text(page, ".range"), /^10 ms from 2026/);
});

onPage("the search finds a request by whatever is known of it", "example", {}, async (page) => {
  const queries = [
    "5EEB6E54-adc0-4e1e-a6f2-587a8732a664",
    "https://192.0.2.11:6443/apis/lab.example/v1/namespaces/demo/widgets?dryRun=All",
    "Trace[703223888]",
    " 703223888 ",
    "lab-client failed",
    "Trace[703223888]:",
    'Trace[703223888]: "Create" accept:application/json,audit-id:5eeb6e54',
    "audit-id:5eeb6e54-adc0-4e1e-a6f2-587a8732a664,",
  ];
  for (const query of queries) {
    await type(page, query);
    assert.match((await texts(page, ".list li, .detail h3")).join("|"), /^[^|]*Create widgets[^|]*\|Create widgets/, query);
  }
  await type(page, "service kube-dns");
  assert.match(await text(page, ".detail"), /^Service kube-system\/kube-dns.*allocated clusterIPs/s);
});

onPage("rows show their object, and an audit id finds one", "k1.29-a", {}, async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("lab-client");
  const objects = await texts(page, ".list .object");
  assert.match(await text(page, ".tally"), /^93 of/);
  assert.ok( objects.every(Boolean) && new Set(objects).size > 30);
  const row = page.locator(".list button", { hasText: "Update leases" }).last();
  await row.click();
  const [object, target] = [await row.locator(".object").innerText(), await text(page, ".target")];
  assert.ok(target.includes(`/namespaces/${object.replace("/", "/leases/")} `), `${object} in ${target}`);
  const [, auditId] = /audit-id\s+(\S+)/.exec(await text(page, ".attributes"));
  await press(page, "Whole log");
  await type(page, auditId);
  assert.deepEqual([await number(page, ".list li"), await text(page, ".target")], [1, target]);
});

onPage("the tables and the verdict count the stall, or the time in view", "apiserver-1.28", {}, async (page) => {
  const counted = async () => (await rows(page, CLIENTS)).map(([name, slow]) => [name, Number(slow)]);
  const sum = (counts) => counts.reduce((all, [, slow]) => all + slow, 0);
  const [whole, shares] = [await counted(), await rows(page, ".shares")];
  assert.deepEqual([whole[0], shares[0][0]], [["kube-controller-manager", 17], "storage calls"]);
  assert.match(await text(page, ".verdict"), /caught 6 operations. It hit most: kubelet \(3\)/);
  await press(page, "+14.5 s");
  assert.deepEqual([(await counted())[0], sum(await counted())], [["kubelet", 3], 6]);
  assert.match(await text(page, "aside .scope"), /^in the stall at \+14.5 s/i);
  assert.notDeepEqual(await rows(page, ".shares"), shares);
  await press(page, "Zoom out");
  assert.equal(sum(await counted()), await number(page, ".list li"));
  assert.ok(sum(await counted()) < sum(whole));
});

onPage("the selection follows the view, and an empty list says why", "example", {}, async (page) => {
  const start = await seen(page);
  await page.locator(".list button", { hasText: "Create widgets" }).click();
  await press(page, "+3.36 s");
  assert.match(await text(page, ".detail h3"), /^GuaranteedUpdate etcd3/);
  await press(page, "Whole log");
  await press(page, "lab-client");
  assert.match(await text(page, ".detail h3"), /by lab-client/);
  await type(page, "apiservices");
  assert.match(await text(page, ".remarks"), /nothing in the whole log, with client: lab-client and search: apiservices/);
  assert.equal(await text(page, ".detail"), "");
  await press(page, "Search the whole log");
  assert.match(await text(page, ".detail h3"), /apiservices/);
  await page.keyboard.press("Escape");
  assert.deepEqual(await seen(page), start);
  await press(page, "lab-client");
  await press(page, "Whole log");
  assert.deepEqual(await seen(page), start);
});

onPage("one key reaches the longest stall, and the next", "k1.29-a", {}, async (page) => {
  const [[longest], [second]] = await rows(page, ".moments");
  for (const [key, stall] of [["s", longest], ["s", second], ["S", longest]]) {
    await page.keyboard.press(key);
    assert.ok((await text(page, "aside .scope")).includes(`stall at ${stall}`));
    assert.ok(await isInSight(page, ".timeline"));
  }
  await page.keyboard.press("j");
  assert.equal(await page.locator(".list button").nth(1).getAttribute("aria-current"), "true");
  await page.keyboard.press("/");
  await page.keyboard.type("leases");
  await page.keyboard.press("Enter");
  assert.match(await text(page, ".detail:focus"), /leases/);
});

onPage("any of many clients can be filtered by", "clients", {}, async (page) => {
  assert.deepEqual((await rows(page, CLIENTS)).slice(20), [["22 others", "32", "651 ms"]]);
  assert.match(await text(page, ".moments tbody"), /42 operations: .* and 39 more clients/);
  await press(page, "22 others");
  assert.equal((await rows(page, CLIENTS)).length, 42);
  await press(page, "client-30");
  assert.deepEqual(await texts(page, ".list .object"), ["n30"]);
  assert.equal(await text(page, '.ranking [aria-pressed="true"]'), "client-30");
});

onPage("a long log says what it left out, and how to get it", "long", {}, async (page) => {
  assert.match(await text(page, ".explorer > .left-out"), /of 4000 operations.*--since and --until/);
  assert.deepEqual((await texts(page, ".lane .title")).slice(0, 2), ["All", "Left out"]);
  await press(page, "Show more");
  assert.equal(await number(page, ".list .name"), 200);
  // Block 1 takes 876 ms, and block 0 is the quickest.
  await type(page, "pods/web-1-");
  assert.match(await text(page, ".detail .left-out"), /--since 2026-03-02T12:00:00.024Z --until 2026-03-02T12:00:00.900Z --client client-1 --audit-id \S{36}$/);
  const wanted = [["pods/web-1-", await text(page, ".detail code")]];
  await press(page, "Zoom to it");
  assert.equal(await number(page, ".request.selected"), 1);
  await type(page, "pods/web-0-");
  assert.match(await text(page, ".remarks"), /left out. To get them, run report again with --since 2026\S+ --until 2026\S+$/);
  wanted.push(["pods/web-0-", await text(page, ".remarks code")]);

  for (const [query, flags] of wanted) {
    const output = join(process.env.PAGES, "again.html");
    execFileSync(process.env.KUBE_RETRACE, ["report", process.env.LONG_LOG, "--output", output, ...flags.split(" ")], { stdio: "pipe" });
    await page.goto(`${address("again")}?${query}`);
    await type(page, query);
    assert.ok((await text(page, ".excerpts")).includes(query));
    assert.equal(await number(page, ".left-out"), 0);
  }
});

onPage("a filtered page says so, and its timeline covers the window", "filtered", PHONE, async (page) => {
  assert.match(await text(page, ".source"), /--since \+3s --until \+5s$/);
  assert.match(await text(page, ".filter"), /^--since \+3s --until \+5s kept \d+ of \d+ operations/);
  assert.match(await text(page, ".range"), /^3\.\d+ s from/);
  assert.match(await text(page, "aside .scope"), /^in all that was kept/i);
  const start = await seen(page);
  await press(page, "+3.36 s");
  await press(page, "All kept");
  assert.deepEqual(await seen(page), start);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

onPage("the search finds what ran on a node or in a pod, and a long path is cited by its end", "pods", PHONE, async (page) => {
  for (const query of ["node-7", "kube-apiserver-first"]) {
    await type(page, query);
    assert.match(await text(page, ".tally"), /^37 of 37 operations, and \d+ other match/);
  }
  const cite = page.locator(".verdict cite").first();
  assert.match(await cite.innerText(), /^…\/kube-apiserver\/0.log:\d+$/);
  await cite.locator("button").click();
  assert.match(await text(page, ".detail figcaption"), /pods\/kube-system_kube-apiserver-first_/);
});

onPage("among very many operations, the tables follow the list", "many", {}, async (page) => {
  await type(page, "client-3");
  assert.match(await text(page, ".tally"), /^1500 of 10500/);
  await page.locator(".timeline:not([aria-busy])").waitFor();
  assert.deepEqual((await rows(page, CLIENTS)).map((row) => row.slice(0, 2)), [["client-3", "1500"]]);
});

onPage("a stall keeps the client filter", "example", { hash: "#client=lab-client" }, async (page) => {
  await page.keyboard.press("s");
  assert.deepEqual(await texts(page, ".chip"), ["stall 1 of 2 ×", "client: lab-client ×"]);
});

onPage("a link opens the cluster last used, and shows its row however far down", "quick", { hash: "#open=line:etcd.log:152" }, async (page) => {
  const second = page.locator("#cluster-2");
  for (let times = 0; times < 3; times++) await second.getByRole("button", { name: "Show more" }).dispatchEvent("click");
  await second.locator(".list button", { hasText: "lab-client" }).last().click();
  const chosen = await second.locator('.list [aria-current="true"]').innerText();
  await page.goto((await href(page)).replace("?", "?again"));
  await started(page);
  assert.ok(await isInSight(page, "#cluster-2 .detail h3"));
  const row = second.locator('.list [aria-current="true"]');
  const [{ y }, list] = [await row.boundingBox(), await second.locator(".list").boundingBox()];
  assert.ok((await row.innerText()) === chosen && y >= list.y && y < list.y + list.height);
  assert.equal(await second.getByRole("button", { name: "Show the 100 before" }).count(), 1);
  // It is too quick to have its spans on a page that four clusters share.
  assert.match(await second.locator(".detail").innerText(), /^[^\n]*by lab-client, status \d{3}.*Only slower operations have their spans/s);
});
