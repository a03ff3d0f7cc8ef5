// How Tabquery's time grows: with ten times the rows, and with the size of the query.

import { withEngines } from "./harness.mjs";

/** Sorting adds a logarithm, and larger tables miss the cache more; a quadratic step would be a hundred. */
const MOST_GROWTH = 25;
const INTERACTIVE_MS = 250;

const table = (name, thousands) => `CREATE TABLE ${name} AS
  SELECT id, FARM_FINGERPRINT(CAST(DIV(id, 2) AS STRING)) AS key, TO_HEX(MD5(CAST(id AS STRING))) AS text
  FROM (SELECT a * 1000 + b AS id FROM UNNEST(GENERATE_ARRAY(1, ${thousands})) a, UNNEST(GENERATE_ARRAY(1, 1000)) b)`;

const BY_ROWS = {
  group: "SELECT MAX(n) FROM (SELECT COUNT(*) n FROM $ GROUP BY text)",
  join: "SELECT MAX(a.id - b.id) FROM $ a JOIN $ b USING (key)",
  sort: "SELECT id FROM $ ORDER BY text",
  window: "SELECT MAX(s) FROM (SELECT SUM(id) OVER (ORDER BY key ROWS 1000 PRECEDING) s FROM $)",
  subquery: "SELECT COUNTIF(id > (SELECT MIN(b.id) FROM $ b WHERE b.key = a.key)) FROM $ a",
};

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const BY_SIZE = {
  "a join of 20 tables": `SELECT COUNT(*) FROM tiny t0 ${times(19, (at) => `JOIN tiny t${at + 1} ON t${at + 1}.id = t${at >> 1}.id + 1`).join(" ")}`,
  "a UNION ALL of 1,000 branches": times(1000, (at) => `SELECT id, text FROM tiny WHERE id = ${1001 + at}`).join(
    " UNION ALL ",
  ),
  "an IN list of 10,000 values": `SELECT COUNT(*) FROM tiny WHERE id IN (${times(10_000, (at) => 3 * at)})`,
};

export function growth(settings) {
  const { report, runs } = settings;
  return withEngines({ ...settings, engines: ["tabquery"] }, [], async (call) => {
    const time = async (sql) => (await call("query", { query: { sql }, runs })).tabquery;
    for (const sql of [table("tiny", 1), table("small", 400), table("large", 4000)]) await call("run", { sql });
    report.start("Growth, Tabquery alone");
    for (const [name, sql] of Object.entries(BY_ROWS)) {
      const factor = (await time(sql.replaceAll("$", "large"))) / (await time(sql.replaceAll("$", "small")));
      report.note(`${name}, 0.4 to 4 million rows`, `${factor.toFixed(1)}x`, [
        `under ${MOST_GROWTH}x`,
        factor >= MOST_GROWTH && "it is more",
      ]);
    }
    for (const [name, sql] of Object.entries(BY_SIZE)) {
      const tabquery = await time(sql);
      report.add(name, {
        tabquery,
        checks: [[`under ${INTERACTIVE_MS} ms`, tabquery >= INTERACTIVE_MS && "it took longer"]],
      });
    }
  });
}
