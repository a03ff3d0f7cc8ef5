// A database with every kind of object and every encoding: what tests/fixtures holds.

import assert from "node:assert/strict";
import { file, ROW_OF_EVERY_TYPE, SELECT_EVERY_TYPE, valuesOf } from "./database.mjs";

export async function fill(db) {
  await db.clock.set("2024-01-31T12:00:00Z", { stopped: true });
  await db.files.put("gs://bucket/a.csv", file("n\n1\n2\n"));
  await db.query(`
    CREATE SCHEMA shop OPTIONS (description = 'A shop', is_case_insensitive = TRUE);
    CREATE TABLE every AS ${SELECT_EVERY_TYPE};
    CREATE TABLE many AS
    SELECT
      x, x / 100 AS price, IF(MOD(x, 2) = 0, 'even', NULL) AS kind, FORMAT('row %d', x) AS label, x * x * x AS cubed,
      IF(x = 1, NULL, MOD(x, 3)) AS small, FARM_FINGERPRINT(STRING(DATE_FROM_UNIX_DATE(x))) AS wide, SQRT(x) AS root,
      CAST(x AS NUMERIC) / 4 AS quarter, CAST(x AS NUMERIC) * 1000000000000 AS vast, CAST(NULL AS DATE) AS never,
      IF(x > 100, STRUCT(x > 200 AS late), NULL) AS detail
    FROM UNNEST(GENERATE_ARRAY(1, 300)) x;

    CREATE TABLE shop.visits (day DATE NOT NULL, page STRING(9) DEFAULT 'home', PRIMARY KEY (day) NOT ENFORCED)
    PARTITION BY day CLUSTER BY page OPTIONS (labels = [('team', 'web')]);
    INSERT shop.visits (day) VALUES ('2024-01-01'), ('2024-01-02');
    CREATE TABLE shop.bands PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(0, 20, 10)) AS SELECT * FROM UNNEST([1, 11, 99, NULL]) n;
    CREATE TABLE shop.arrivals (n INT64) PARTITION BY _PARTITIONDATE;
    INSERT shop.arrivals (n) VALUES (1);
    CREATE TABLE shop.twin CLONE shop.bands;
    CREATE SNAPSHOT TABLE shop.kept CLONE shop.bands;
    CREATE MATERIALIZED VIEW shop.pages AS SELECT page, COUNT(*) AS n FROM shop.visits GROUP BY page;

    CREATE FUNCTION main.twice(x INT64) AS (2 * x);
    CREATE FUNCTION main.shout(s STRING) RETURNS STRING LANGUAGE js AS 'return s.toUpperCase()';
    CREATE TABLE FUNCTION main.up_to(n INT64) AS SELECT x FROM main.many WHERE x <= n;
    CREATE PROCEDURE main.greet(name STRING) BEGIN SELECT 'Hello ' || name; END;
    CREATE EXTERNAL TABLE outside OPTIONS (format = 'CSV', uris = ['gs://bucket/*.csv']);
    CREATE EXTERNAL TABLE hive (n int) STORED AS PARQUET LOCATION 's3://bucket/hive/';
    INSERT OVERWRITE TABLE hive SELECT 7;
    CREATE VIEW doubled AS SELECT main.twice(SUM(n)) AS n FROM main.outside`);
  await db.schedules.create({ name: "tick", query: "SELECT 1 AS n", schedule: "every 1 hours", destination: "ticks" });
  await db.schedules.run("tick");
}

const ANSWERS = {
  "SELECT SUM(x), MAX(price), COUNT(kind), MAX(label), MAX(cubed), SUM(small), COUNTIF(detail.late) FROM many": [
    [45150, 3, 150, "row 99", 27_000_000, 299, 100],
  ],
  "SELECT root, quarter, vast, never, wide = FARM_FINGERPRINT('1970-01-10') FROM many WHERE x = 9": [
    [3, "2.25", "9000000000000", null, true],
  ],
  "SELECT * FROM shop.VISITS WHERE day = '2024-01-02'": [["2024-01-02", "home"]],
  "SELECT partition_id FROM shop.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = 'bands' ORDER BY 1": [
    ["0"],
    ["10"],
    ["__NULL__"],
    ["__UNPARTITIONED__"],
  ],
  "SELECT _PARTITIONDATE, n FROM shop.arrivals": [["2024-01-31", 1]],
  "SELECT (SELECT SUM(n) FROM shop.twin), (SELECT SUM(n) FROM shop.kept)": [[111, 111]],
  "SELECT * FROM shop.pages": [["home", 2]],
  "SELECT main.shout('a'), SUM(x) FROM main.up_to(3)": [["A", 6]],
  "CALL main.greet('Ann')": [["Hello Ann"]],
  "SELECT * FROM doubled, hive, ticks": [[6, 7, 1]],
};

export async function assertFilled(db) {
  assert.deepEqual((await db.query("SELECT * FROM every")).rows(), [ROW_OF_EVERY_TYPE]);
  for (const [sql, rows] of Object.entries(ANSWERS)) assert.deepEqual(await valuesOf(db, sql), rows, sql);
  await assert.rejects(db.query("INSERT shop.visits VALUES ('2024-01-03', 'far too long')"), /length/);
  await assert.rejects(db.query("DELETE shop.kept WHERE TRUE"), /snapshot/i);
  assert.equal((await db.schedules.history("tick")).length, 1);
  assert.equal((await db.clock.advance(3_600_000)).length, 1);
}
