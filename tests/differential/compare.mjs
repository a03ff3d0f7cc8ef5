// Runs random queries in ways that have to agree, and gives those that do not.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { open } from "../../dist/node.js";
import { COLUMNS, randomTables } from "./data.mjs";
import { cast, inDuckDb, inGoogleSql } from "./expressions.mjs";
import { Queries } from "./queries.mjs";
import { seeded } from "./random.mjs";

const SCHEMA = Object.entries(COLUMNS).map(([name, type]) =>
  type === "ARRAY" ? { name, type: "INT64", mode: "REPEATED" } : { name, type },
);

/** The same rows as stored, as clustered in many small chunks, and as flat vectors read from a file. */
async function loadEverywhere(db, duckdb, folder, { name, rows }) {
  const lines = rows.map((row) => JSON.stringify(row, (_, value) => (typeof value === "bigint" ? `${value}` : value)));
  await db.load(name, new Blob([lines.join("\n")]), {
    format: "json",
    schema: SCHEMA,
    writeDisposition: "WRITE_TRUNCATE",
  });
  await db.query(`
    DROP TABLE IF EXISTS chunked.${name};
    CREATE TABLE chunked.${name} PARTITION BY RANGE_BUCKET(i, GENERATE_ARRAY(0, 12, 2)) CLUSTER BY s, j AS SELECT * FROM ${name};
    EXPORT DATA OPTIONS (uri = 'gs://flat/${name}/*.parquet', format = 'PARQUET', overwrite = TRUE) AS SELECT * FROM ${name};
    CREATE OR REPLACE EXTERNAL TABLE flat.${name} OPTIONS (uris = ['gs://flat/${name}/*.parquet'], format = 'PARQUET')`);
  writeFileSync(join(folder, "rows.json"), lines.join("\n"));
  const columns = Object.entries(COLUMNS);
  const read = columns.map(([column, type]) => `${column}: '${type === "ARRAY" ? "BIGINT[]" : "VARCHAR"}'`);
  const typed = columns.map(([column, type]) =>
    type === "ARRAY" ? column : `${inDuckDb(cast(column, type))} AS ${column}`,
  );
  await duckdb.run(`CREATE OR REPLACE TABLE ${name} AS
    SELECT ${typed} FROM read_json('${folder}/rows.json', format = 'newline_delimited', columns = {${read}})`);
}

function canonical(rows, { types = [], isOrdered }) {
  const cell = (value, at) =>
    value !== null && ["FLOAT64", "NUMERIC"].includes(types[at])
      ? (Number(value) + 0).toPrecision(12)
      : value === null
        ? "∅"
        : `${value}`;
  const lines = rows.map((row) => row.map(cell).join("|"));
  return isOrdered ? lines : lines.sort();
}

function difference(ours, theirs) {
  const at = ours.findIndex((line, at) => line !== theirs[at]);
  if (at < 0 && ours.length === theirs.length) return undefined;
  return `${ours.length} rows against ${theirs.length}; first ${ours.at(at)} against ${theirs.at(at)}`;
}

/** Only these failures can come from the data. Any other is a fault. */
const isDataError = (error) =>
  error.reason === "invalidQuery" && /overflow|division by zero|out of range/i.test(error.message);

export async function startComparing() {
  const db = await open();
  const duckdb = await (
    await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" })
  ).connect();
  await duckdb.run("SET default_null_order = 'nulls_first_on_asc_last_on_desc'");
  await db.query("CREATE SCHEMA chunked; CREATE SCHEMA flat");
  const rules = (await db.rules()).map(({ name }) => name);
  const folder = mkdtempSync(join(tmpdir(), "tabquery-"));
  const counts = { queries: 0, withRows: 0, failed: 0, besideDuckDb: 0 };

  async function answer(query, options) {
    const result = await db
      .query(inGoogleSql(query.text), { useCache: false, ...options })
      .catch((error) => ({ error }));
    return result.error
      ? result
      : { lines: canonical(result.values(), query), bytes: result.stats.totalBytesProcessed };
  }

  /** DuckDB's optimizer has faults of its own, so where the answers differ, the one without it counts. */
  async function duckDbAnswer(query, ours) {
    const read = () =>
      duckdb.runAndReadAll(inDuckDb(query.text)).then(
        (result) => canonical(result.getRows(), query),
        () => undefined,
      );
    const optimized = await read();
    if (!optimized || !difference(ours, optimized)) return optimized;
    await duckdb.run("PRAGMA disable_optimizer");
    return read().finally(() => duckdb.run("PRAGMA enable_optimizer"));
  }

  async function check(query, random) {
    const ours = await answer(query);
    const disabledRules = random.chance(0.7) ? rules : rules.filter(() => random.chance(0.3));
    const plain = await answer(query, { disabledRules });
    const fault = [ours, plain].find(({ error }) => error && !isDataError(error));
    if (fault)
      return `${fault.error.reason} without ${fault === ours ? "no rule" : disabledRules}: ${fault.error.message}`;
    if (ours.error) {
      counts.failed++;
      return plain.error || disabledRules !== rules ? undefined : `the rules add an error: ${ours.error.message}`;
    }
    counts.withRows += Math.sign(ours.lines.length);
    const defaultDataset = random.pick(["chunked", "flat"]);
    const theirs = await duckDbAnswer(query, ours.lines);
    counts.besideDuckDb += theirs ? 1 : 0;
    const others = {
      [`without ${disabledRules}`]: plain,
      [`on ${defaultDataset} tables`]: await answer(query, { defaultDataset, profile: random.chance(0.2) }),
      "in DuckDB": { lines: theirs },
    };
    for (const [how, { lines, error }] of Object.entries(others)) {
      const found = error && !isDataError(error) ? error.message : lines && difference(ours.lines, lines);
      if (found) return `${how}: ${found}`;
    }
    const { bytes } = await answer(query, { dryRun: true });
    return [bytes, plain.bytes ?? bytes].some((other) => other !== ours.bytes)
      ? `${ours.bytes} bytes, but ${bytes} in a dry run`
      : undefined;
  }

  async function checkParts(texts) {
    const [whole, parts] = [await answer({ text: texts[0] }), await answer({ text: texts[1] })];
    const error = whole.error ?? parts.error;
    if (error) return isDataError(error) ? undefined : error.message;
    const found = difference(whole.lines, parts.lines);
    return found && `its true, false and NULL parts: ${found}`;
  }

  return {
    db,
    duckdb,
    counts,
    /** Makes the tables of `seed`, and gives the faults that `queries` queries on them show. */
    async round(seed, queries) {
      const random = seeded(seed);
      const [tables, faults] = [randomTables(random), []];
      for (const table of tables) await loadEverywhere(db, duckdb, folder, table);
      const maker = new Queries(random, tables);
      for (let number = 0; number < queries; number++) {
        const parts = random.chance(0.15) && maker.partitioned();
        const query = parts ? { text: parts[1] } : maker.query();
        const problem = await (parts ? checkParts(parts) : check(query, seeded(seed + number)));
        if (problem) faults.push({ seed, problem, sql: inGoogleSql(query.text) });
        counts.queries++;
      }
      return faults;
    },
    async close() {
      await db.close();
      duckdb.closeSync();
      rmSync(folder, { recursive: true });
    },
  };
}
