// Every table and sentence counts what its heading says, and a thing has one figure.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { href, onPage, press, rows, text, texts, type } from "./driving.js";

const UNRANKED = ", without health checks and streams";

/** The heading and the cells of every table. */
const tables = (page) =>
  page.locator("table").evaluateAll((all) =>
    all.map((table) => ({
      field: table.dataset.field,
      heading: table.closest("section").querySelector("h2, .scope").textContent,
      cells: [...table.tBodies[0].rows].map((row) => [...row.cells].map((cell) => cell.textContent).filter(Boolean)),
    })),
  );

onPage("after a zoom, a filter or a search, every table counts what its heading says", "audit", {}, async (page) => {
  const whole = await tables(page);
  assert.equal(whole.length, 7);
  // The command's own filters count the same requests without the page's script.
  const counted = async (...flags) => {
    const [, from, to] = /from=([^&]*)&to=([^&]*)/.exec(await href(page));
    const shown = ["show", "examples/audit-1.31", "--format=json", `--since=${from}`, `--until=${to}`, ...flags];
    return JSON.parse(execFileSync(process.env.KUBE_RETRACE, shown, { stdio: "pipe" }));
  };
  const check = async (scopes, summaries) => {
    const now = await tables(page);
    const [narrow, wide] = [false, true].map((isWhole) => now.filter(({ heading }) => heading.includes("in the whole log") === isWhole));
    assert.deepEqual(wide, whole.filter(({ heading }) => /^(Stalls|Requests of any speed|Events)/.test(heading)));
    assert.equal(narrow.length, 3);
    narrow.forEach(({ heading }, index) => assert.match(heading.replace(UNRANKED, ""), scopes[index]));
    summaries.forEach((summary, index) => {
      const { field, cells } = narrow[index];
      if (field) assert.deepEqual(cells.map(([name, slow]) => `${name} ${slow}`).sort(), summary[`${field}s`].map((row) => `${row.name} ${row.operations}`).sort());
      else assert.ok(Math.abs(parseFloat(cells[0][1]) - summary.attribution[0].percent) < 0.2, `${cells}`);
    });
  };
  await page.keyboard.press("s");
  await check(Array(3).fill(/in the stall at \+2.43 s$/), Array(3).fill(await counted()));
  assert.ok((await text(page, ".scope")).endsWith(UNRANKED));
  await press(page, "Later");
  await press(page, "Later");
  const [zoomed, ofClient] = [await counted(), await counted("--client=lab-client")];
  assert.equal(zoomed.clients.length, 2);
  await check(Array(3).fill(/in the 3.9\d s from \+3.\d+ s$/), Array(3).fill(zoomed));
  await press(page, "lab-client");
  // The table of clients still offers the others, and so does not claim the filter.
  await check([/ s$/, /with client: lab-client$/, /with client: lab-client$/], [zoomed, ofClient, ofClient]);
  await type(page, "leases");
  await check([/with search: leases$/, /lab-client and search: leases$/, /lab-client and search: leases$/], []);
  assert.deepEqual((await rows(page, '[data-field="resource"]')).map(([name]) => name), ["leases"]);
});

onPage("a window counts only the failed calls in it", "window", {}, async (page) => {
  // Of seven, the log has these two from +7 s to +9 s. The calls to a third webhook lie on either side.
  const calls = (await texts(page, ".verdict dd")).filter((sentence) => sentence.includes("to webhook"));
  assert.deepEqual(calls.map((sentence) => /^(\d) calls? to webhook (\S+).*:(\d+)$/.exec(sentence).slice(1).join(" ")).sort(), [
    "1 hang-ignore.lab.example 120",
    "1 refused-ignore.lab.example 122",
  ]);
  assert.equal((await rows(page, "section:has(> h2:has-text('Events')) .moments")).length, 2);
  assert.deepEqual((await tables(page)).filter(({ heading }) => !heading.includes("in all that was kept")), []);
});

for (const name of ["example", "audit", "kubeadm", "k1.29-a", "ha-1.29", "apiserver-1.28"]) {
  onPage(`a stall of ${name} has one size and one time`, name, {}, async (page) => {
    const stalls = await page.evaluate(() =>
      [...document.querySelectorAll('[data-mark^="stall:"]')].map((control) => {
        control.click();
        return [control.textContent, control.closest("tr").cells[2].textContent, ...[".tally", ".scope"].map((part) => document.querySelector(part).textContent)];
      }),
    );
    const size = (words) => /\d+ (etcd )?operations?/.exec(words)[0];
    for (const [at, caught, tally, scope] of stalls) assert.ok(size(caught) === size(tally) && scope.includes(`stall at ${at}`), `${caught}; ${tally}; ${scope}`);
    assert.ok((await text(page, ".verdict")).includes(`at ${stalls[0][0]}, caught ${size(stalls[0][1])}`));
  });
}

for (const name of ["nodes-4", "kind-1.30-four-nodes"]) {
  onPage(`a node of ${name} has one figure, and the charts one origin`, name, {}, async (page) => {
    const [names, figures] = [await texts(page, ".node summary b"), await texts(page, ".node summary .took")];
    assert.ok((await text(page, "h1")).includes(figures[0].slice(1)));
    for (const [index, node] of names.slice(0, 4).entries()) {
      await type(page, node);
      const label = await page.locator(".lane .selected").getAttribute("title");
      for (const said of [label, ...(await texts(page, ".detail h3, .detail .target")), await text(page, ".list li")]) assert.ok(said.includes(figures[index]), said);
    }
    // Where the bootstrap's own axis puts its first boot, the timeline has it too.
    const start = await page.locator(".waterfall").evaluate((chart) => {
      const [a, b] = [...chart.querySelectorAll(".backdrop > svg")].map((tick) => [parseFloat(tick.getAttribute("x")), parseFloat(tick.textContent)]);
      return a[1] - (a[0] * (b[1] - a[1])) / (b[0] - a[0]);
    });
    await type(page, "boot kube-apiserver");
    assert.ok(start > 1 && Math.abs(parseFloat(await text(page, ".list small.took")) - start) < 0.02, `${start}`);
  });
}
