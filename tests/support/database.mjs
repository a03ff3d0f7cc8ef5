// Databases and folders that end with the test that asked for them.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "tabquery";

/** Runs for hours in little memory, unless it is stopped. */
export const ENDLESS = `
  SELECT COUNTIF(a + b * c = 7)
  FROM UNNEST(GENERATE_ARRAY(1, 20000)) a, UNNEST(GENERATE_ARRAY(1, 20000)) b, UNNEST(GENERATE_ARRAY(1, 20000)) c`;

export async function database(test, options) {
  const db = await open(options);
  test.after(() => db.close());
  return db;
}

export async function folder(test) {
  const path = await mkdtemp(join(tmpdir(), "tabquery-"));
  test.after(() => rm(path, { recursive: true, force: true }));
  return path;
}

export const valuesOf = async (db, query, options) => (await db.query(query, options)).values();

export const file = (text) => new Blob([text]);

/** A value of every type: its SQL, and how it comes out. */
export const EVERY_TYPE = {
  small: ["-7", -7],
  safe: ["9007199254740991", 9007199254740991],
  large: ["-9223372036854775808", -9223372036854775808n],
  float: ["0.1 + 0.2", 0.30000000000000004],
  whole_float: ["2.0", 2],
  infinite: ["CAST('-inf' AS FLOAT64)", -Infinity],
  flag: ["TRUE", true],
  text: ["'\\ufeffé😀\\n\"x\"'", '\ufeffé😀\n"x"'],
  bytes: ["b'\\x00\\xff'", new Uint8Array([0, 255])],
  numeric: ["NUMERIC '-0.000000001'", "-0.000000001"],
  big: ["BIGNUMERIC '1234567890123456789012345678901234567.5'", "1234567890123456789012345678901234567.5"],
  day: ["DATE '0001-01-01'", "0001-01-01"],
  time: ["TIME '13:05:00.25'", "13:05:00.250000"],
  local: ["DATETIME '9999-12-31 23:59:59.999999'", "9999-12-31T23:59:59.999999"],
  instant: ["TIMESTAMP '1969-12-31 23:59:59+00'", "1969-12-31T23:59:59Z"],
  span: ["INTERVAL '1-2 3 4:5:6' YEAR TO SECOND", "1-2 3 4:5:6"],
  json: [`JSON '{"a":[1,null]}'`, '{"a":[1,null]}'],
  period: ["RANGE<DATE> '[2024-01-31, UNBOUNDED)'", { start: "2024-01-31", end: null }],
  list: [
    "[STRUCT(1 AS n, ['a', 'b'] AS tags), (2, [])]",
    [
      { n: 1, tags: ["a", "b"] },
      { n: 2, tags: [] },
    ],
  ],
};

const entries = Object.entries(EVERY_TYPE);
export const SELECT_EVERY_TYPE = `SELECT ${entries.map(([name, [sql]]) => `${sql} AS ${name}`).join(", ")}`;
export const ROW_OF_EVERY_TYPE = Object.fromEntries(entries.map(([name, [, value]]) => [name, value]));
