import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { open, sql, TabqueryError, typed } from "tabquery";
import { database, ENDLESS, file, ROW_OF_EVERY_TYPE, SELECT_EVERY_TYPE, valuesOf } from "../support/database.mjs";

test("every type comes out whole, and as NULL", async (t) => {
  const db = await database(t);
  const result = await db.query(SELECT_EVERY_TYPE);
  assert.deepEqual(result.rows(), [ROW_OF_EVERY_TYPE]);
  assert.deepEqual(result.schema.at(-2), {
    name: "period",
    type: "RANGE",
    mode: "NULLABLE",
    rangeElementType: { type: "DATE" },
  });
  const nulls = await valuesOf(db, `SELECT t.* FROM (SELECT 1) LEFT JOIN (${SELECT_EVERY_TYPE}) t ON FALSE`);
  assert.deepEqual(nulls, [[...Array(result.schema.length - 1).fill(null), []]]);
});

test("every value goes back in as it came out", async (t) => {
  const db = await database(t);
  const { schema } = await db.query(SELECT_EVERY_TYPE);
  const params = Object.fromEntries(schema.map((field) => [field.name, typed(ROW_OF_EVERY_TYPE[field.name], field)]));
  const again = await db.query(`SELECT ${schema.map(({ name }) => `@${name} AS ${name}`)}`, { params });
  assert.deepEqual([again.schema, again.rows()], [schema, [ROW_OF_EVERY_TYPE]]);

  await db.query(`CREATE TABLE t AS ${SELECT_EVERY_TYPE}`);
  // As in BigQuery, a STRING parameter serves as a date or a time, but not as a number or an interval.
  const types = { numeric: "NUMERIC", big: "BIGNUMERIC", span: "INTERVAL" };
  for (const name of [
    "large",
    "float",
    "infinite",
    "bytes",
    "day",
    "time",
    "local",
    "instant",
    ...Object.keys(types),
  ]) {
    const value = ROW_OF_EVERY_TYPE[name];
    const params = [types[name] ? typed(value, types[name]) : value];
    const matches = await valuesOf(db, `SELECT COUNT(*) FROM t WHERE ${name} = ?`, { params });
    assert.deepEqual(matches, [[1]], name);
  }
});

test("the sql tag binds values and splices templates", async (t) => {
  const db = await database(t);
  const filter = sql`x IN UNNEST(${[1, 3]})`;
  const query = sql`SELECT ${"'; DROP TABLE t; --"}, ${new Date(0)}, r'\d', x FROM UNNEST([1, 2]) x WHERE ${filter}`;
  assert.deepEqual(await valuesOf(db, query), [["'; DROP TABLE t; --", "1970-01-01T00:00:00Z", "\\d", 1]]);
});

test("columns get BigQuery's names, and ranges of rows cross pieces", async (t) => {
  const db = await database(t);
  const named = await db.query("SELECT 1 AS a, 2, 3 AS a, (4, 5), 6 AS __proto__");
  const entries = [
    ["a", 1],
    ["f0_", 2],
    ["a_1", 3],
    ["f1_", { _field_1: 4, _field_2: 5 }],
    ["__proto__", 6],
  ];
  assert.deepEqual(Object.entries(named.rows()[0]), entries);

  const long = await db.query(
    "SELECT x, CONCAT('é', CAST(x AS STRING)) FROM UNNEST(GENERATE_ARRAY(0, 99999)) x ORDER BY x",
  );
  const expected = Array.from({ length: 100000 }, (_, x) => [x, `é${x}`]);
  assert.deepEqual(long.values(), expected);
  assert.deepEqual(long.values(30000, 70000), expected.slice(30000, 70000));
  assert.equal(tableFromIPC(long.toArrowIpc()).get(99999).f0_, "é99999");
});

test("apache-arrow reads every type, and an empty result", async (t) => {
  const db = await database(t);
  const row = tableFromIPC((await db.query(SELECT_EVERY_TYPE)).toArrowIpc()).get(0);
  assert.deepEqual(
    [row.large, row.bytes, String(row.numeric), row.instant, row.span, row.period.end, [...row.list.get(0).tags]],
    [ROW_OF_EVERY_TYPE.large, ROW_OF_EVERY_TYPE.bytes, "-1", -1000, "1-2 3 4:5:6", null, ["a", "b"]],
  );
  const empty = tableFromIPC((await db.query(`${SELECT_EVERY_TYPE} LIMIT 0`)).toArrowIpc());
  assert.deepEqual([empty.numRows, empty.schema.fields.map(({ name }) => name)], [0, Object.keys(ROW_OF_EVERY_TYPE)]);
});

test("errors have a reason, a position and a span", async (t) => {
  const db = await database(t);
  await db.load("people", [{ name: "Ann" }]);
  const text = "SELECT '😀',\n  nmae FROM people";
  const error = await db.query(text).catch((error) => error);
  assert.ok(error instanceof TabqueryError);
  assert.equal(error.message, "Unrecognized name: nmae; Did you mean name? at [2:3]");
  assert.deepEqual([error.reason, text.slice(error.span.start, error.span.end)], ["invalidQuery", "nmae"]);
  await assert.rejects(db.query("SELECT * FROM nobody"), { reason: "notFound" });
  await assert.rejects(db.query("SELECT 1", { dryrun: true }), { reason: "invalid", message: /dryrun/ });
  await assert.rejects(open({ memoryLimit: 1 }), { reason: "invalid", message: /memoryLimit/ });
});

test("a dry run gives the bytes of the real run and changes nothing", async (t) => {
  const db = await database(t);
  await db.load("t", file("n,s\n1,ab\n2,\n"));
  const dry = await db.query("SELECT s FROM t", { dryRun: true });
  assert.deepEqual([dry.stats.totalBytesProcessed, dry.rowCount, dry.schema.length], [4, 0, 1]);
  const { stats } = await db.query("SELECT s FROM t");
  assert.deepEqual(
    [stats.totalBytesProcessed, stats.totalBytesBilled, stats.statementType],
    [4, 10 * 2 ** 20, "SELECT"],
  );
  await db.query("DROP TABLE t", { dryRun: true });
  assert.equal((await db.query("SELECT * FROM t")).rowCount, 2);
});

test("writes keep their order, and a read sees just the writes before it", async (t) => {
  const db = await database(t);
  const count = () => valuesOf(db, "SELECT COUNT(*) FROM t");
  const [, one, , two] = await Promise.all([
    db.load("t", file("a\n1\n")),
    count(),
    db.query("INSERT t VALUES (2)"),
    count(),
  ]);
  assert.deepEqual([one, two], [[[1]], [[2]]]);
});

test("a long read holds up nothing, and a cancel stops it", async (t) => {
  const db = await database(t);
  const stop = new AbortController();
  const endless = db.query(ENDLESS, { signal: stop.signal });
  await db.query("CREATE TABLE t AS SELECT 1 AS a");
  assert.deepEqual(await valuesOf(db, "SELECT a FROM t"), [[1]]);
  stop.abort();
  await assert.rejects(endless, { reason: "stopped" });
});

test("a cancelled script leaves every table as it was", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE t AS SELECT 1 AS a");
  const stop = new AbortController();
  let reports = 0;
  const onProgress = () => ++reports === 3 && stop.abort();
  await assert.rejects(db.query(`DROP TABLE t; ${ENDLESS}`, { signal: stop.signal, onProgress }), {
    reason: "stopped",
  });
  assert.deepEqual(await valuesOf(db, "SELECT a FROM t"), [[1]]);
});

test("a stream goes no faster than its loop, and stops with it", async (t) => {
  const db = await database(t, { memoryLimitBytes: 64 << 20 });
  let rows = 0;
  for await (const batch of db.stream(ENDLESS.replace(/COUNTIF.*/, "a, b, c"))) {
    assert.deepEqual(Object.keys(batch.rows(0, 1)[0]), ["a", "b", "c"]);
    rows += batch.rowCount;
    if (rows > 100000) break;
  }
  const seen = [];
  for await (const batch of db.stream(sql`SELECT x FROM UNNEST(${[1, 2]}) x`)) seen.push(...batch.values());
  assert.deepEqual(seen, [[1], [2]]);
  await assert.rejects(db.stream("SELECT 1 / 0").next(), /division by zero/);
  await assert.rejects(db.stream("CREATE TABLE t (a INT64)").next(), { reason: "invalid" });
});

test("running out of memory is an ordinary error", async (t) => {
  const db = await database(t, { memoryLimitBytes: 16 << 20 });
  await assert.rejects(db.query(ENDLESS.replace(/COUNTIF.*/, "a, b, c")), { reason: "resourcesExceeded" });
  assert.deepEqual(await valuesOf(db, "SELECT 1"), [[1]]);
});

test("closing stops what runs and refuses what follows", async () => {
  const db = await open({ wasm: await readFile("dist/tabquery.wasm") });
  const endless = assert.rejects(db.query(ENDLESS), { reason: "stopped" });
  await db[Symbol.asyncDispose]();
  await endless;
  await assert.rejects(db.query("SELECT 1"), /closed/);
});

test("an idle database does not keep Node alive", () => {
  const script = `const db = await (await import("tabquery")).open(); console.log((await db.query("SELECT 7")).values()[0][0]);`;
  assert.equal(execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" }), "7\n");
});
