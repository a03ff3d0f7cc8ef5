// The suites, by the name that chooses them.

import { columnsOf } from "../session.mjs";
import { measureAdvice } from "./advice.mjs";
import { broad } from "./broad.mjs";
import { eventTables } from "./events-data.mjs";
import { tpch } from "./tpch.mjs";
import { warehouse } from "./warehouse.mjs";

/** Runs `use` on a page whose engines are open and can read the tables' files. */
function withEngines({ browser, engines }, tables, use) {
  return browser.withPage(async (call, page) => {
    await page.setInputFiles(
      "input",
      tables.map(({ path }) => path),
    );
    await call("open", engines);
    await use(call, page);
  });
}

function queries(settings, title, { tables, setup = [], queries }) {
  const { report, runs, isChosen } = settings;
  return withEngines(settings, tables, async (call) => {
    for (const table of tables) await call("load", { name: table.name, columns: await columnsOf(table), runs: 1 });
    for (const statement of setup) await call("run", statement);
    report.start(title);
    for (const query of queries.filter(({ name }) => isChosen(name))) {
      const failure = (error) => ({ checks: [["a working query", error.message.split("\n")[0]]] });
      report.add(query.name, await call("query", { query, runs }).catch(failure));
    }
    report.summarize();
  });
}

async function loading(settings) {
  const tables = [(await tpch(0.1)).tables.at(-1), ...eventTables().slice(0, 2)];
  settings.report.start("Loading CSV");
  for (const table of tables.filter(({ name }) => settings.isChosen(name))) {
    for (const columns of [await columnsOf(table), undefined]) {
      await withEngines(settings, [table], async (call) => {
        const times = await call("load", { name: table.name, columns, runs: settings.runs });
        const query = { sql: `SELECT COUNT(*) FROM ${table.name}` };
        const { checks } = await call("query", { query, runs: 1 });
        settings.report.add(`${table.name}, ${columns ? "given" : "detected"} schema`, { ...times, checks });
      });
    }
  }
  settings.report.summarize();
}

async function embedding(settings) {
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
    for (const name of engines) times[name].push(await browser.withPage((call) => call("firstAnswer", name)));
  }
  const median = (name) => times[name]?.toSorted((a, b) => a - b)[Math.floor(runs / 2)];
  report.add("first answer", { tabquery: median("tabquery"), duckdb: median("duckdb") });
}

async function advice(settings) {
  const { tables, queries } = await tpch(0.1);
  await withEngines({ ...settings, engines: ["tabquery"] }, tables, async (call) => {
    for (const table of tables) await call("load", { name: table.name, columns: await columnsOf(table), runs: 1 });
    await measureAdvice(settings, call, queries);
  });
}

export const SUITES = {
  "tpch-0.1": async (settings) => queries(settings, "TPC-H, scale factor 0.1", await tpch(0.1)),
  "tpch-1": async (settings) => queries(settings, "TPC-H, scale factor 1", await tpch(1)),
  broad: (settings) => queries(settings, "Broad suite, a million rows", broad()),
  advice,
  loading,
  package: embedding,
  warehouse,
};
