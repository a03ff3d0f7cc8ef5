// Loading files: CSV beside DuckDB-Wasm, and JSON and Parquet, which that cannot load offline, beside native DuckDB.

import { existsSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { columnsOf } from "../session.mjs";
import { eventTables } from "./events-data.mjs";
import { median, withEngines } from "./harness.mjs";
import { tpch } from "./tpch.mjs";

const tablesToLoad = async () => [(await tpch(0.1)).tables.at(-1), ...eventTables().slice(0, 2)];

export async function loading(settings) {
  const tables = await tablesToLoad();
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

export async function formats(settings) {
  const native = await (
    await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" })
  ).connect();
  settings.report.start("Loading, beside native DuckDB");
  for (const { name, path: csv } of (await tablesToLoad()).filter(({ name }) => settings.isChosen(name))) {
    for (const format of ["json", "parquet"]) {
      const path = csv.replace(/csv$/, format);
      if (!existsSync(path)) await native.run(`COPY (FROM '${csv}') TO '${path}'`);
      await withEngines({ ...settings, engines: ["tabquery"] }, [{ path }], async (call) => {
        const [ours, theirs] = [[], []];
        for (let run = 0; run < settings.runs; run++) {
          ours.push((await call("load", { name, format, runs: 1 })).tabquery);
          const start = performance.now();
          await native.run(`CREATE OR REPLACE TABLE ${name} AS FROM '${path}'`);
          theirs.push(performance.now() - start);
        }
        const sql = `SELECT COUNT(*) FROM ${name}`;
        const rows = (await native.runAndReadAll(sql)).getRowsJson();
        const { checks } = await call("query", { query: { sql, reference: { rows } }, runs: 1 });
        settings.report.add(`${name}, ${format}`, { tabquery: median(ours), duckdb: median(theirs), checks });
      });
    }
  }
  settings.report.summarize();
  native.closeSync();
}
