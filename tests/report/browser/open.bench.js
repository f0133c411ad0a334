// Prints how long the page of a long log takes from navigation to its first frame with a list,
// and from a change in the search box to the frame that lists the matches: on the clock, and in the
// processor time of the page's thread, which a busy machine changes less.

import { loadavg } from "node:os";
import { address, launch } from "./launch.js";

/** From nearly everything down to one request, and nothing. */
const QUERIES = ["p", "client-3", "team-7 get", "web-99999-", "no-such-thing", ""];

const browser = await launch();
const times = {};
for (let round = 0; round < 7; round++) {
  const page = await browser.newPage();
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  let spent = 0;
  const record = async (name, clock) => {
    const { metrics } = await session.send("Performance.getMetrics");
    const thread = 1000 * metrics.find(({ name }) => name === "ThreadTime").value;
    (times[`${name}, clock`] ??= []).push(clock);
    (times[`${name}, processor`] ??= []).push(thread - spent);
    spent = thread;
  };
  await page.goto(address("long"));
  const opened = async () => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    do await frame();
    while (!document.querySelector(".list li"));
    await frame();
    document.querySelector(".search").scrollIntoView();
    return performance.now();
  };
  await record("open", await page.evaluate(opened));
  const searched = async (query) => {
    const [box, start] = [document.querySelector(".search"), performance.now()];
    box.value = query;
    box.dispatchEvent(new Event("input"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  };
  const settled = async () => {
    const start = performance.now();
    do await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    while (document.querySelector(".timeline").ariaBusy);
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
  };
  for (const query of QUERIES) {
    await record(`search "${query}"`, await page.evaluate(searched, query));
    await record("then the pause, the timeline and the tables", await page.evaluate(settled));
  }
  await page.close();
}
await browser.close();
for (const [name, all] of Object.entries(times)) {
  console.log(`${name}: ${all.map(Math.round).sort((a, b) => a - b).join(", ")} ms`);
}
console.log(`load average: ${loadavg()[0].toFixed(1)}`);
