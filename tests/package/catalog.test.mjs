import assert from "node:assert/strict";
import { test } from "node:test";
import { database, file, valuesOf } from "../support/database.mjs";

const ORDERS = `
  CREATE SCHEMA acme.shop OPTIONS (description = 'Tills');
  CREATE TABLE acme.shop.orders (day DATE NOT NULL, lines ARRAY<STRUCT<sku STRING OPTIONS (description = 'Code'), n INT64>>)
  PARTITION BY day;
  INSERT acme.shop.orders VALUES ('2024-01-30', [('pen', 2), ('ink', 1)]), ('2024-01-31', []);
  CREATE VIEW acme.shop.days AS SELECT day FROM acme.shop.orders;
  CREATE PROCEDURE acme.shop.idle() BEGIN END`;

test("the catalog lists every project's datasets, tables and routines", async (t) => {
  const db = await database(t);
  await db.query(ORDERS);
  const { defaultProject, datasets } = await db.catalog();
  const [shop, main] = datasets;
  assert.deepEqual([defaultProject, shop.project, shop.description, main.name], ["local", "acme", "Tills", "main"]);
  assert.deepEqual(
    shop.tables.map(({ name, type, rowCount, partitionBy, query }) => [name, type, rowCount, partitionBy ?? query]),
    [
      ["days", "VIEW", 0, "SELECT day FROM acme.shop.orders"],
      ["orders", "BASE TABLE", 2, "day"],
    ],
  );
  assert.equal(shop.tables[1].schema[1].fields[0].description, "Code");
  assert.equal(shop.routines[0].type, "PROCEDURE");
});

test("a table's details give each leaf's size as a dry run does, and DDL that rebuilds it", async (t) => {
  const db = await database(t);
  await db.query(ORDERS);
  const { columns, partitions, ddl, schema, storedBytes } = await db.table("acme.shop.orders");
  const sizes = Object.fromEntries(columns.map((column) => [column.path, column.logicalBytes]));
  assert.deepEqual(sizes, { day: 16, lines: 26, "lines.sku": 10, "lines.n": 16 });
  const { stats } = await db.query("SELECT sku FROM acme.shop.orders, UNNEST(lines)", { dryRun: true });
  assert.deepEqual([stats.totalBytesProcessed, stats.referencedTables], [10, ["acme.shop.orders"]]);
  assert.equal(storedBytes, columns[0].storedBytes + columns[1].storedBytes);
  assert.deepEqual(
    partitions.map((partition) => partition.id),
    ["20240130", "20240131"],
  );
  await db.query(`DROP TABLE acme.shop.orders; ${ddl}`);
  assert.deepEqual((await db.table("acme:shop.orders")).schema, schema);
});

test("a preview pages across chunks, and is no job", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE t CLUSTER BY n AS SELECT n FROM UNNEST(GENERATE_ARRAY(0, 16383)) n");
  assert.deepEqual((await db.preview("t", { startIndex: 8191, maxResults: 2 })).rows(), [{ n: 8191 }, { n: 8192 }]);
  assert.deepEqual([(await db.preview("t")).rowCount, (await db.preview("t", { startIndex: 1e6 })).rowCount], [100, 0]);
  assert.deepEqual(await valuesOf(db, "SELECT COUNT(*) FROM `region-us`.INFORMATION_SCHEMA.JOBS"), [[1]]);
  await db.query("CREATE VIEW v AS SELECT 1 AS n");
  await assert.rejects(db.preview("v"), /cannot be previewed/);
});

test("a load can lay out its table, and replace one partition", async (t) => {
  const db = await database(t);
  const layout = { timePartitioning: { field: "day", type: "MONTH" }, clustering: { fields: ["n"] } };
  await db.load("t", file("day,n\n2024-01-31,1\n2024-02-01,2\n"), layout);
  await db.load("t$202402", file("day,n\n2024-02-09,3\n"), { writeDisposition: "WRITE_TRUNCATE" });
  assert.deepEqual(await valuesOf(db, "SELECT n FROM t ORDER BY n"), [[1], [3]]);
  const { partitionBy, clusterBy } = await db.table("t");
  assert.deepEqual([partitionBy, clusterBy], ["DATE_TRUNC(day, MONTH)", ["n"]]);
  await assert.rejects(db.load("u", file("day,n\n2024-01-31,1\n"), { timePartitioning: { field: "dya" } }), {
    reason: "invalid",
    message: /Did you mean day/,
  });
});

test("jobs report their cost, their changes and their use of the cache", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE t AS SELECT n FROM UNNEST([1, 2]) n");
  const merge =
    "MERGE t USING (SELECT 2 AS m) ON n = m WHEN MATCHED THEN UPDATE SET n = 5 WHEN NOT MATCHED BY SOURCE THEN DELETE";
  const { dmlStats, jobId } = (await db.query(merge)).stats;
  assert.deepEqual(dmlStats, { insertedRowCount: 0, updatedRowCount: 1, deletedRowCount: 1 });
  const logged =
    "SELECT statement_type, total_bytes_processed FROM `region-us`.INFORMATION_SCHEMA.JOBS WHERE job_id = ?";
  assert.deepEqual(await valuesOf(db, logged, { params: [jobId] }), [["MERGE", 16]]);

  const hits = [];
  for (const options of [{ params: [1] }, { params: [1] }, { params: [2] }, { params: [2], profile: true }]) {
    hits.push((await db.query("SELECT n + ? FROM t", options)).stats.cacheHit);
  }
  assert.deepEqual(hits, [false, true, false, false]);
});

test("an endless script can be cancelled, and leaves no trace", async (t) => {
  const db = await database(t);
  const script = "CREATE TABLE t (n INT64); LOOP BEGIN INSERT t VALUES (1); EXCEPTION WHEN ERROR THEN END; END LOOP";
  await assert.rejects(db.query(script, { signal: AbortSignal.timeout(200) }), { reason: "stopped" });
  await assert.rejects(db.table("t"), { reason: "notFound" });
});
