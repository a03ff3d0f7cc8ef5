import assert from "node:assert/strict";
import { openAsBlob } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { tableFromArrays, tableFromIPC, tableToIPC } from "apache-arrow";
import { csvParseRows, tsvParseRows } from "d3-dsv";
import { database, file, ROW_OF_EVERY_TYPE, SELECT_EVERY_TYPE, valuesOf } from "../support/database.mjs";

const VEGA = "node_modules/vega-datasets/data";
const typesOf = (schema) => schema.map(({ name, type }) => `${name}:${type}`).join();

test("the CSV files of vega-datasets load and aggregate as d3 reads them", async (t) => {
  const db = await database(t);
  const names = (await readdir(VEGA)).filter((name) => /\.[ct]sv$/.test(name));
  assert.ok(names.length > 20);
  for (const name of names) {
    const [header, ...rows] = (name.endsWith("tsv") ? tsvParseRows : csvParseRows)(
      await readFile(`${VEGA}/${name}`, "utf8"),
    );
    const { schema, rowCount } = await db.load("t", await openAsBlob(`${VEGA}/${name}`), {
      writeDisposition: "WRITE_TRUNCATE",
    });
    assert.deepEqual([rowCount, schema.length], [rows.length, header.length], name);
    for (const [at, { name: column, type }] of schema.entries()) {
      const cells = rows.map((row) => row[at]).filter(Boolean);
      const isNumeric = cells.every((cell) => Number.isFinite(Number(cell)) && !/^0\d/.test(cell));
      assert.equal(["INT64", "FLOAT64"].includes(type), isNumeric, `${name} ${column} is ${type}`);
      const measure = isNumeric ? `SUM(\`${column}\`)` : `COUNT(DISTINCT \`${column}\`)`;
      const [[count, value]] = await valuesOf(db, `SELECT COUNT(\`${column}\`), ${measure} FROM t`);
      const expected = isNumeric ? cells.reduce((sum, cell) => sum + Number(cell), 0) : new Set(cells).size;
      assert.equal(count, cells.length, `${name} ${column}`);
      assert.ok(
        Math.abs(value - expected) <= 1e-9 * Math.abs(expected),
        `${name} ${column}: ${value}, not ${expected}`,
      );
    }
  }
});

test("every kind of source gives the same table, even when it must be read twice", async (t) => {
  const db = await database(t);
  const bytes = Buffer.from(`price,note\n${`1.50,${"x".repeat(40)}\n`.repeat(60000)}free,y\n`);
  const sources = [file(bytes), bytes, gzipSync(bytes), file(bytes).stream(), new Response(bytes)];
  for (const [at, source] of sources.entries()) {
    const progress = [];
    const { schema } = await db.load(`t${at}`, source, { onProgress: ({ completed }) => progress.push(completed) });
    assert.equal(typesOf(schema), "price:STRING,note:STRING");
    assert.deepEqual(await valuesOf(db, `SELECT price, COUNT(*) FROM t${at} GROUP BY 1 ORDER BY 1`), [
      ["1.50", 60000],
      ["free", 1],
    ]);
    assert.ok(progress.at(-1) > 0);
  }
  await assert.rejects(db.load("t", "sales.csv"), { reason: "invalid", message: /openAsBlob/ });
  await assert.rejects(db.load("t", new Response("Gone", { status: 404 })), /status is 404/);
});

test("a load says what it detected", async (t) => {
  const db = await database(t);
  const { detected, table } = await db.load("t", file("Report\n\nLand;Preis\nA;1,5\n"));
  assert.equal(table, "local.main.t");
  assert.deepEqual(detected, {
    format: "csv",
    encoding: "UTF-8",
    fieldDelimiter: ";",
    skipLeadingRows: 3,
    hasHeader: true,
    decimalSeparator: ",",
    notes: [],
  });
});

test("a bad row, a failing stream and a cancel each load nothing", async (t) => {
  const db = await database(t);
  await db.load("t", file("1,a\n"), { schema: "n:INTEGER,s" });
  const good = "2,b\n".repeat(400000);
  await assert.rejects(db.load("t", file(`${good}x,c\n`)), {
    reason: "invalid",
    message: /line 400001: column 1 \(n\).*'x'/,
  });

  const pieces = [good];
  const failing = new ReadableStream({
    pull: (stream) => (pieces.length ? stream.enqueue(pieces.pop()) : stream.error(new Error("Lost"))),
  });
  await assert.rejects(db.load("t", failing), /Lost/);

  const stop = new AbortController();
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(good) });
  const onProgress = ({ completed }) => completed > 2e6 && stop.abort();
  await assert.rejects(db.load("t", endless, { signal: stop.signal, onProgress }), { reason: "stopped" });
  assert.deepEqual(await valuesOf(db, "SELECT * FROM t"), [[1, "a"]]);
});

test("dispositions and schema updates follow BigQuery", async (t) => {
  const db = await database(t);
  await assert.rejects(db.load("t", [{ a: 1 }], { createDisposition: "CREATE_NEVER" }), { reason: "notFound" });
  await db.load("t", [{ a: 1 }], { schema: [{ name: "a", type: "INTEGER", mode: "REQUIRED" }] });
  await assert.rejects(db.load("t", [{ a: 2 }], { writeDisposition: "WRITE_EMPTY" }), { reason: "duplicate" });
  await assert.rejects(db.load("t", [{ a: null }]), /REQUIRED/);
  await assert.rejects(db.load("t", [{ a: 2, b: "x" }]), /no field 'b'/);
  await db.load("t", [{ b: "x", a: 2 }], { schemaUpdateOptions: ["ALLOW_FIELD_ADDITION"] });
  assert.deepEqual(await valuesOf(db, "SELECT * FROM t ORDER BY a"), [
    [1, null],
    [2, "x"],
  ]);
  assert.equal(
    typesOf((await db.load("t", file("3,4\n"), { writeDisposition: "WRITE_TRUNCATE_DATA" })).schema),
    "a:INT64,b:STRING",
  );
  assert.deepEqual(await valuesOf(db, "SELECT * FROM t"), [[3, "4"]]);
  assert.equal(typesOf((await db.load("t", [{ c: true }], { writeDisposition: "WRITE_TRUNCATE" })).schema), "c:BOOL");
});

test("objects keep their JavaScript types", async (t) => {
  const db = await database(t);
  const objects = [
    { id: 2n ** 60n, code: "12", at: new Date(0), day: "2024-01-31", bytes: new Uint8Array([1]), x: 1 },
    { x: Number.NaN },
  ];
  assert.equal(
    typesOf((await db.load("t", objects)).schema),
    "id:INT64,code:STRING,at:TIMESTAMP,day:DATE,bytes:BYTES,x:FLOAT64",
  );
  const { schema } = await db.query(SELECT_EVERY_TYPE);
  await db.load("every", [ROW_OF_EVERY_TYPE], { schema });
  assert.deepEqual((await db.query("SELECT * FROM every")).rows(), [ROW_OF_EVERY_TYPE]);
});

test("Arrow from apache-arrow loads as a stream and as a file", async (t) => {
  const db = await database(t);
  const table = tableFromArrays({ n: new Int16Array([1, -2]), word: ["a", null] });
  for (const layout of ["stream", "file"]) await db.load("t", tableToIPC(table, layout));
  assert.deepEqual(await valuesOf(db, "SELECT n, word, COUNT(*) FROM t GROUP BY ALL ORDER BY n"), [
    [-2, null, 2],
    [1, "a", 2],
  ]);

  const flights = await readFile(`${VEGA}/flights-200k.arrow`);
  const delay = tableFromIPC(flights)
    .getChild("delay")
    .toArray()
    .reduce((sum, minutes) => sum + minutes, 0);
  await db.load("flights", flights);
  assert.deepEqual(await valuesOf(db, "SELECT COUNT(*), SUM(delay) FROM flights"), [[200000, delay]]);
});

test("every type comes back from every export", async (t) => {
  const db = await database(t);
  for (const format of ["csv", "json", "parquet", "arrow"]) {
    const query = format === "csv" ? `SELECT * EXCEPT (list) FROM (${SELECT_EVERY_TYPE})` : SELECT_EVERY_TYPE;
    const original = await db.query(query);
    const schema = ["csv", "json"].includes(format) ? original.schema : undefined;
    await db.load(format, await db.export(query, { format }), { schema });
    const copy = await db.query(`SELECT * FROM ${format}`);
    assert.deepEqual([copy.schema, copy.rows()], [original.schema, original.rows()], format);
  }
});

test("an exported CSV is safe to open in a spreadsheet", async (t) => {
  const db = await database(t);
  const text = async (options) =>
    (await db.export("SELECT '=1+1' AS a, -1 AS b", { format: "csv", ...options })).text();
  assert.equal(await text(), `a,b\n"'=1+1",-1\n`);
  assert.equal(await text({ escapeFormulas: false, header: false, fieldDelimiter: "|" }), "=1+1|-1\n");
});

test("a dataset exports with what rebuilds it", async (t) => {
  const db = await database(t);
  await db.query(`
    CREATE SCHEMA shop;
    CREATE TABLE shop.\`my orders\` (id INT64 NOT NULL, tags ARRAY<STRING>) AS SELECT 1, ['a'];
    CREATE VIEW shop.a_outer AS SELECT 1 AS one;
    CREATE VIEW shop.b_inner AS SELECT 2 AS two;
    CREATE OR REPLACE VIEW shop.a_outer AS SELECT * FROM shop.b_inner`);
  const files = Object.fromEntries((await db.exportDataset("shop")).map(({ name, content }) => [name, content]));
  assert.deepEqual(Object.keys(files), ["my orders.parquet", "schema.sql", "load.sh"]);
  assert.match(
    await files["load.sh"].text(),
    /^bq load --source_format=PARQUET .* 'shop\.my orders' '\.\/my orders\.parquet'$/m,
  );

  const copy = await database(t);
  await copy.query(await files["schema.sql"].text());
  await copy.load("shop.`my orders`", files["my orders.parquet"]);
  assert.deepEqual(await valuesOf(copy, "SELECT * FROM shop.`my orders`, shop.a_outer"), [[1, ["a"], 2]]);
});

test("the file store keeps bytes by address", async (t) => {
  const db = await database(t);
  const bytes = Uint8Array.from({ length: 2_500_000 }, (_, at) => at % 251);
  await db.files.put("gs://b/big", bytes);
  await db.files.put("s3://b/empty", file(""));
  assert.deepEqual(await db.files.get("gs://b/big"), bytes);
  assert.deepEqual(await db.files.list("s3://"), [{ uri: "s3://b/empty", sizeBytes: 0 }]);
  await db.files.remove("gs://b/big");
  await assert.rejects(db.files.get("gs://b/big"), { reason: "notFound" });
  await assert.rejects(db.files.put("https://example.com/a", bytes), { reason: "invalid" });
});

test("a column that a file's schema lacks gets its default", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE t (n INT64, state STRING DEFAULT 'new' NOT NULL)");
  await db.load("t", await db.export("SELECT 1 AS n", { format: "parquet" }));
  await db.load("t", file("2"), { schema: "n:INT64" });
  await db.load("t", [{ n: 3 }], { autodetect: true });
  await db.query("SELECT 4 AS n", { destination: "t", writeDisposition: "WRITE_APPEND" });
  assert.deepEqual(await valuesOf(db, "SELECT state, SUM(n) FROM t GROUP BY 1"), [["new", 10]]);
});

test("a JSON schema as bq prints it gives limits, rounding and defaults", async (t) => {
  const db = await database(t);
  const schema = [
    { name: "price", type: "NUMERIC", precision: "5", scale: "2", roundingMode: "ROUND_HALF_EVEN", policyTags: {} },
    { name: "code", type: "STRING", maxLength: 2, defaultValueExpression: "'XX'" },
  ];
  await db.load("t", file("1.005,AB\n"), { schema });
  await db.query("INSERT t (price) VALUES (2)");
  assert.deepEqual(await valuesOf(db, "SELECT * FROM t ORDER BY 1"), [
    ["1", "AB"],
    ["2", "XX"],
  ]);
  await assert.rejects(db.load("t", file("1,ABC\n")), /maximum length 2/);
  const refused = [
    [[{ name: "a", type: "NUMERIC", precision: 5, scale: 10 }], /S must be between 0 and 9/],
    [[{ name: "a", type: "STRING", maxLength: "ten" }], /whole numbers/],
    [[{ name: "a\nb", type: "STRING" }], /control characters/],
    ['// Sales\n[{"name":"a","type":"STRING"}]', /not a JSON list of fields/],
    [" ", /schema is empty/],
  ];
  for (const [schema, message] of refused) await assert.rejects(db.load("u", file("1\n"), { schema }), message);
});
