import assert from "node:assert/strict";
import { test } from "node:test";
import { database, file, valuesOf } from "../support/database.mjs";

const define = (signature, code, options = "") =>
  `CREATE TEMP FUNCTION f${signature} LANGUAGE js ${options} AS r'''${code}''';`;
const first = async (db, sql) => (await valuesOf(db, sql))[0][0];

test("values pass through a JavaScript function unchanged", async (t) => {
  const db = await database(t);
  for (const [type, literal] of [
    ["INT64", "-9223372036854775807"],
    ["FLOAT64", "0.1 + 0.2"],
    ["FLOAT64", "CAST('-inf' AS FLOAT64)"],
    ["FLOAT64", "CAST('nan' AS FLOAT64)"],
    ["BOOL", "FALSE"],
    ["STRING", "'é😀\\x00\\n\"'"],
    ["BYTES", "b'\\x00\\xff'"],
    ["NUMERIC", "NUMERIC '12345678901234567890.000000001'"],
    ["BIGNUMERIC", "BIGNUMERIC '7'"],
    ["DATE", "DATE '0001-01-01'"],
    ["DATETIME", "DATETIME '2024-01-31 13:05:00.25'"],
    ["TIMESTAMP", "TIMESTAMP '1969-12-31 23:59:59.000123'"],
    ["JSON", `JSON '{"a":[1,null]}'`],
    ["ARRAY<STRUCT<n INT64, tags ARRAY<DATE>>>", "[STRUCT(1 AS n, [DATE '2024-01-31'] AS tags), (NULL, [])]"],
  ]) {
    const sql = `${define(`(x ${type}) RETURNS ${type}`, "return x;")} SELECT f(${literal}), ${literal}, f(NULL) IS NULL`;
    const [[passed, direct, keepsNull]] = await valuesOf(db, sql);
    assert.deepEqual([passed, keepsNull], [direct, true], type);
  }
});

test("arguments have the JavaScript types that BigQuery gives them", async (t) => {
  const db = await database(t);
  const signature = "(i INT64, f FLOAT64, whole NUMERIC, part NUMERIC, d DATE, j JSON) RETURNS STRING";
  const code = "return [i + 1, typeof f, typeof whole, typeof part, d.getUTCDate(), j.a].join();";
  const sql = `${define(signature, code)} SELECT f(4, 1, 2, 2.5, '2024-01-31', JSON '{"a":7}')`;
  assert.equal(await first(db, sql), "41,number,number,string,31,7");
});

test("a stored function works in views, filters, aggregates, DML and scripts", async (t) => {
  const db = await database(t);
  await db.query(`
    CREATE FUNCTION main.half(x FLOAT64) RETURNS FLOAT64 LANGUAGE js AS 'return Promise.resolve(x / 2);';
    CREATE TABLE t AS SELECT CAST(n AS FLOAT64) AS x FROM UNNEST(GENERATE_ARRAY(1, 3000)) n;
    CREATE VIEW halves AS SELECT main.half(x) AS x FROM t;
    UPDATE t SET x = half(x) WHERE half(x) > 1499`);
  const script = "DECLARE one DEFAULT half(2); SELECT SUM(half(x)), COUNTIF(x = one) FROM halves";
  assert.deepEqual(await valuesOf(db, script), [[(4501500 - 2999.5) / 4, 1]]);
});

test("libraries come from the file store", async (t) => {
  const db = await database(t);
  const sql = `${define("(x FLOAT64) RETURNS FLOAT64", "return triple(x);", "OPTIONS (library = ['gs://b/lib.js'])")} SELECT f(2)`;
  await assert.rejects(db.query(sql), { reason: "notFound" });
  await db.files.put("gs://b/lib.js", file("function triple(x) { return 3 * x; }"));
  assert.equal(await first(db, sql), 6);
});

test("an error belongs to its row, and names the function", async (t) => {
  const db = await database(t);
  const picky = define("(x FLOAT64) RETURNS INT64", "if (x < 0) throw new RangeError('negative'); return x;");
  assert.deepEqual(await valuesOf(db, `${picky} SELECT IFERROR(f(x), 0) FROM UNNEST([1, -1]) x`), [[1], [0]]);
  await assert.rejects(db.query(`${picky} SELECT f(-1)`), { message: "RangeError: negative at f(FLOAT64)" });
  for (const [code, message] of [
    ["return (;", /SyntaxError/],
    ["return 'many';", /Bad int64 value/],
    ["return new Array(2 ** 32 - 1).indexOf(1);", /too long/],
    ["return new Promise(() => {});", /never settles/],
    ["const deeper = () => deeper() + 1; return deeper();", /stack/],
  ]) {
    await assert.rejects(db.query(`${define("() RETURNS INT64", code)} SELECT f()`), {
      reason: "invalidQuery",
      message,
    });
  }
});

test("the sandbox holds nothing of the host, nor of an earlier query", async (t) => {
  const db = await database(t);
  const names = "fetch process require postMessage importScripts indexedDB WebAssembly setTimeout std os left";
  const code = `const seen = "${names}".split(" ").filter((name) => name in globalThis); globalThis.left = 1; return seen;`;
  const sql = `${define("() RETURNS ARRAY<STRING>", code)} SELECT f()`;
  assert.deepEqual([await first(db, sql), await first(db, sql)], [[], []]);
});

test("time and memory are capped, and the database carries on", async (t) => {
  const db = await database(t);
  for (const [code, message] of [
    ["for (;;) try { for (;;); } catch {}", /timed out/],
    ["const all = []; for (;;) all.push(new Float64Array(1e6));", /out of memory/],
  ]) {
    const sql = `${define("() RETURNS INT64", code)} SELECT f()`;
    await assert.rejects(db.query(sql), { reason: "resourcesExceeded", message });
  }
  assert.equal(await first(db, `${define("() RETURNS INT64", "return 1;")} SELECT f()`), 1);
});
