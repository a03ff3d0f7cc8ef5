// What the benchmark's driver calls in the page. Engines take turns, so that both meet the same machine.

import { differenceFromDuckDb, differenceFromReference } from "./answers.mjs";
import { openDuckDb, openTabquery } from "./engines.mjs";

const OPENERS = { tabquery: openTabquery, duckdb: openDuckDb };
const engines = {};

const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];

/** The median time of `work` on each engine, and its last outcome. */
async function race(names, runs, work) {
  const [times, outcomes] = [Object.fromEntries(names.map((name) => [name, []])), {}];
  for (let run = 0; run < runs; run++) {
    for (const name of names) {
      const start = performance.now();
      outcomes[name] = await work(engines[name], name);
      times[name].push(performance.now() - start);
    }
  }
  return [Object.fromEntries(names.map((name) => [name, median(times[name])])), outcomes];
}

const fileNamed = (name) => [...document.querySelector("input").files].find((file) => file.name === name);

window.bench = {
  engines,

  async open(names) {
    for (const name of names) engines[name] = await OPENERS[name]();
  },

  /** Without `columns`, each engine detects them. */
  async load({ name, columns, format = "csv", runs }) {
    const [times] = await race(Object.keys(engines), runs, (engine) =>
      engine.load(name, fileNamed(`${name}.${format}`), columns),
    );
    return times;
  },

  async run(query) {
    for (const engine of Object.values(engines)) await engine.query(query);
  },

  async query({ query, runs }) {
    const names = Object.keys(engines).filter((name) => query[name] !== null);
    const repeats = query.repeats ?? 1;
    const work = async (engine) => {
      for (let repeat = 1; repeat < repeats; repeat++) await engine.query(query);
      const result = await engine.query(query);
      if (query.asObjects) result.objects();
      return result;
    };
    await race(names, 1, work);
    const [times, results] = await race(names, runs, work);
    for (const name of names) times[name] /= repeats;
    // A statement that writes is judged by the table that it leaves.
    const written = query.sql.match(/^(?:CREATE OR REPLACE TABLE|INSERT INTO|MERGE INTO|UPDATE) (\w+)/)?.[1];
    if (written && results.duckdb) {
      const sql = `SELECT * FROM ${written} ORDER BY 1, 2`;
      for (const name of names) results[name] = await engines[name].query({ sql });
    }
    const ours = results.tabquery.values();
    const checks = [];
    if (ours && results.duckdb) checks.push(["DuckDB", differenceFromDuckDb(ours, results.duckdb.values())]);
    if (query.reference) checks.push(["reference", differenceFromReference(ours, query.reference)]);
    return { ...times, checks };
  },

  async advise({ sql, runs }) {
    const [times, { tabquery }] = await race(["tabquery"], 2 * runs + 1, ({ db }) => db.advise(sql));
    return { ...times, rules: tabquery.map(({ rule }) => rule) };
  },

  async profile({ sql, runs }) {
    const run = (_, kind) => engines.tabquery.db.query(sql, { useCache: false, profile: kind === "profiled" });
    await race(["plain", "profiled"], 1, run);
    return (await race(["plain", "profiled"], runs, run))[0];
  },

  async storedBytes(names) {
    const tables = await Promise.all(names.map((name) => engines.tabquery.db.table(name)));
    return tables.reduce((sum, table) => sum + table.storedBytes, 0);
  },

  /** Opens the database that is kept in IndexedDB, and gives the time up to the answer of `sql`. */
  async openStored(sql = "SELECT 1") {
    const start = performance.now();
    engines.tabquery = await openTabquery({ storage: "bench" });
    await engines.tabquery.query({ sql });
    return performance.now() - start;
  },

  /** From nothing loaded to the answer of `SELECT 1`. */
  async firstAnswer(name) {
    const start = performance.now();
    const engine = await OPENERS[name]();
    await engine.query({ sql: "SELECT 1" });
    return performance.now() - start;
  },
};
