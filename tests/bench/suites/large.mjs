// Tabquery alone on TPC-H at scale factor 1: its memory, the cost of a profile, and reopening it from storage.

import { statSync } from "node:fs";
import { loadAll, withEngines } from "./harness.mjs";
import { tpch } from "./tpch.mjs";

const MB = 1e6;
const atMost = (value, limit, unit) => [`at most ${limit} ${unit}`, value > limit && "it is more"];

/** The size of the worker's WebAssembly memory, which never shrinks, and so is the most that it has needed. */
async function wasmMegabytes(page) {
  return Math.round(
    (await page.workers()[0].evaluate(() => self.latestInstance.exports.memory.buffer.byteLength)) / MB,
  );
}

/** Runs in the page. The package keeps its engine private, so the worker is made to note what it instantiates. */
function exposeInstances() {
  const createObjectURL = URL.createObjectURL;
  const noting = `WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
    construct: (Instance, given) => (self.latestInstance = new Instance(...given)) });`;
  URL.createObjectURL = (source) => createObjectURL(new Blob([noting, source], { type: source.type }));
}

async function inMemory({ report, runs }, { tables, queries }, call, page) {
  await page.evaluate(exposeInstances);
  await call("open", ["tabquery"]);
  const lineitem = tables.at(-1);
  await loadAll(call, [lineitem]);
  const [file, afterLoad] = [Math.round(statSync(lineitem.path).size / MB), await wasmMegabytes(page)];
  report.note(`loading a CSV of ${file} MB`, `${afterLoad} MB`, atMost(afterLoad, file, "MB"));
  await loadAll(call, tables.slice(0, -1));
  const stored = Math.round(
    (await call(
      "storedBytes",
      tables.map(({ name }) => name),
    )) / MB,
  );
  report.note("all tables", `${stored} MB`, atMost(stored, 700, "MB"));

  const totals = { plain: 0, profiled: 0 };
  for (const { sql } of queries) {
    const times = await call("profile", { sql, runs });
    for (const kind of Object.keys(totals)) totals[kind] += times[kind];
  }
  const peak = await wasmMegabytes(page);
  report.note("tables and all 22 queries", `${peak} MB`, atMost(peak, 1300, "MB"));
  const added = Math.round(100 * (totals.profiled / totals.plain - 1));
  report.note("time added by a profile", `${added} %`, atMost(added, 15, "%"));
}

export async function large(settings) {
  const data = await tpch(1);
  const alone = { ...settings, engines: [] };
  settings.report.start("Scale factor 1, Tabquery alone");
  await withEngines(alone, data.tables, (call, page) => inMemory(settings, data, call, page));
  await withEngines(alone, data.tables, async (call, page) => {
    await call("openStored");
    await loadAll(call, data.tables);
    await page.reload();
    const time = await call("openStored", "SELECT COUNT(*), MAX(n_name) FROM nation");
    settings.report.add("reopening it, to a first answer", { tabquery: time, checks: [atMost(time, 1000, "ms")] });
  });
}
