// Random UPDATE, DELETE and MERGE statements, each checked against a SELECT that gives what it should leave.

import assert from "node:assert/strict";
import { test } from "node:test";
import { database } from "../support/database.mjs";

const ROWS = `
  SELECT id, DATE '2024-01-01' + MOD(id, 4) AS day, NULLIF(MOD(id * 7, 300), 5) AS n, MOD(id, 90) / 4 AS x,
    NULLIF(CONCAT('k', MOD(id, 9)), 'k2') AS word, [STRUCT(MOD(id, 3) AS m)] AS list
  FROM UNNEST(GENERATE_ARRAY(1, 3000)) AS id`;
const VALUES = {
  day: ["day + 1", "CAST(NULL AS DATE)"],
  n: ["n + 1", "-id * 1000", "CAST(NULL AS INT64)", "FARM_FINGERPRINT(word) >> 2"],
  x: ["x + 0.5", "x / 3", "1e9", "CAST(NULL AS FLOAT64)"],
  word: ["'k1'", "CONCAT(word, id)", "CAST(NULL AS STRING)"],
  list: ["ARRAY_CONCAT(list, list)"],
};
const FILTERS = [
  "MOD(id, 7) = 3",
  "id BETWEEN 100 AND 400",
  "word = 'k4'",
  "n IS NULL",
  "x > 20",
  "day = '2024-01-02'",
];
const CONTENTS = "SELECT COUNT(*), BIT_XOR(FARM_FINGERPRINT(TO_JSON_STRING(r))) FROM";

for (const layout of ["", "PARTITION BY day", "PARTITION BY day CLUSTER BY word"]) {
  test(`changes leave the right rows and sizes in a table ${layout || "of one chunk"}`, async (t) => {
    const db = await database(t);
    let state = layout.length + 1;
    function pick(choices) {
      state = (state * 48271) % 2147483647;
      return choices[state % choices.length];
    }
    await db.query(`CREATE TABLE t ${layout} AS ${ROWS}`);
    for (let round = 1; round <= 25; round++) {
      const [column, filter, other] = [pick(Object.keys(VALUES)), pick(FILTERS), pick(FILTERS)];
      const value = pick(VALUES[column]);
      const updated = `SELECT * REPLACE (IF(${filter}, ${value}, ${column}) AS ${column}) FROM t`;
      const added = `SELECT * REPLACE (id + ${3000 * round} AS id) FROM (${ROWS}) WHERE id < 200`;
      const [statement, expected] = pick([
        [`UPDATE t SET ${column} = ${value} WHERE ${filter}`, updated],
        [`DELETE t WHERE ${filter} AND ${other}`, `SELECT * FROM t WHERE (${filter} AND ${other}) IS NOT TRUE`],
        [
          `MERGE t USING (${added}) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT ROW
           WHEN NOT MATCHED BY SOURCE AND MOD(id, 31) = ${round} THEN DELETE
           WHEN NOT MATCHED BY SOURCE AND ${filter} THEN UPDATE SET ${column} = ${value}`,
          `${updated} WHERE MOD(id, 31) != ${round} UNION ALL ${added}`,
        ],
      ]);
      await db.query(`CREATE OR REPLACE TABLE expected AS ${expected}; ${statement}`);
      const facts = async (table) => [
        (await db.query(`${CONTENTS} ${table} r`)).values(),
        (await db.query(`${CONTENTS} ${table} r WHERE ${other}`)).values(),
        (await db.table(table)).logicalBytes,
      ];
      assert.deepEqual(await facts("t"), await facts("expected"), statement);
    }
  });
}
