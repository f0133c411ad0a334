// Opens a page for a test. Any console message, error, dialog or request fails the test.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { after, test } from "node:test";
import { address, launch } from "./launch.js";

export const PHONE = { viewport: { width: 360, height: 700 } };

export const [GREEN, AMBER, RED] = ["rgb(26, 122, 60)", "rgb(154, 91, 0)", "rgb(198, 43, 50)"];

const browser = await launch();
after(() => browser.close());

const trouble = [];
/** One for each set of options, because opening a tab takes longer than most tests. */
const tabs = new Map();

async function tab(options) {
  const key = JSON.stringify(options);
  if (tabs.has(key)) return tabs.get(key);
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
  context.setDefaultTimeout(60_000);
  context.on("console", (message) => trouble.push(message.text()));
  context.on("weberror", (failure) => trouble.push(failure.error().stack));
  context.on("dialog", (dialog) => trouble.push(dialog.message()) && dialog.dismiss());
  context.on("request", (request) => (request.isNavigationRequest() && request.url().startsWith("file:")) || trouble.push(request.url()));
  return tabs.set(key, await context.newPage()).get(key);
}

let visits = 0;

/** The script unpacks each cluster's rows after the page has loaded. */
export const started = (page) => page.locator("article:last-of-type .tally:not(:empty)").waitFor({ state: "attached" });

/** Pages of real logs are missing where those logs are. */
export function onPage(title, name, { hash = "", ...options }, check) {
  test(title, { skip: !existsSync(new URL(address(name))) }, async () => {
    const page = await tab(options);
    try {
      // A query of its own makes the browser load the page afresh.
      await page.goto(`${address(name)}?${visits++}${hash}`);
      if (options.javaScriptEnabled !== false) await started(page);
      await check(page, trouble);
    } finally {
      assert.deepEqual(trouble.splice(0), []);
    }
  });
}

/** Asks the page, because `page.url()` hears of a new address only some time after the key or click that set it. */
export const href = (page) => page.evaluate(() => location.href);

export const text = (page, selector) => page.locator(selector).first().innerText();
export const type = (page, query) => page.locator(".search").first().fill(query);
export const number = (page, selector) => page.locator(selector).count();
export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
export const style = (locator, ...names) =>
  locator.first().evaluate((node, names) => names.map((name) => getComputedStyle(node)[name]).join(), names);

export const texts = (page, selector) => page.locator(selector).allInnerTexts();

/** The cells of each row of a table. */
export const rows = async (page, table) => (await texts(page, `${table} tbody tr`)).map((row) => row.split("\t"));

/** Whether the window shows its first line. */
export async function isInSight(page, selector) {
  const { y } = await page.locator(selector).first().boundingBox();
  return y >= 0 && y + 16 <= page.viewportSize().height;
}
