// What a JavaScript program waits for, besides the query itself.

import { setTimeout } from "node:timers/promises";
import { eventTables } from "./events-data.mjs";
import { median, queries } from "./harness.mjs";

/** Opening a page keeps Chromium busy for a while with processes of its own, which is neither engine's work. */
async function firstAnswer(call, name) {
  await setTimeout(1000);
  return call("firstAnswer", name);
}

export async function embedding(settings) {
  const { browser, engines, runs, report } = settings;
  const rows = "SELECT id, day, sku, quantity, price FROM sales WHERE id < 100000";
  await queries(settings, "The package", {
    tables: eventTables().slice(1, 2),
    queries: [
      { name: "round trip of SELECT 1", sql: "SELECT 1", repeats: 200 },
      { name: "100,000 rows as objects", sql: rows, asObjects: true },
    ],
  });
  const times = Object.fromEntries(engines.map((name) => [name, []]));
  for (let run = 0; run < runs; run++) {
    for (const name of engines) times[name].push(await browser.withPage((call) => firstAnswer(call, name)));
  }
  report.add("first answer", Object.fromEntries(engines.map((name) => [name, median(times[name])])));
}
