import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { open } from "tabquery";
import { database, ENDLESS, folder, valuesOf } from "../support/database.mjs";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const GROWTH = "SELECT @run_date AS day, CURRENT_TIMESTAMP() AS ran, row_count FROM __TABLES__ WHERE table_id = 'feed'";

async function onNewYearsDay(t, options) {
  const db = await database(t, options);
  await db.clock.set("2024-01-01", { stopped: true });
  return db;
}

test("the clock can be set, stopped, advanced and reset", async (t) => {
  const db = await onNewYearsDay(t);
  await db.clock.advance(HOUR);
  await db.query("CREATE TABLE t (n INT64)");
  assert.deepEqual(await valuesOf(db, "SELECT CURRENT_TIMESTAMP()"), [["2024-01-01T01:00:00Z"]]);
  assert.equal((await db.table("t")).modified, "2024-01-01T01:00:00Z");
  await db.clock.set(new Date("2030-05-05T00:00:00Z"));
  assert.match((await db.clock.read()).now, /^2030-05-05T00:00:\d\d\.\d+Z$/);
  assert.ok(Math.abs(Date.parse((await db.clock.reset()).now) - Date.now()) < 60_000);
  await assert.rejects(db.clock.advance(-1), { reason: "invalid" });
  await assert.rejects(db.clock.set("tomorrow"), { reason: "invalid" });
});

test("a month of scheduled queries plays in order", async (t) => {
  const db = await onNewYearsDay(t);
  await db.query("CREATE TABLE feed (at_time TIMESTAMP)");
  await db.schedules.create({ name: "feed", query: "INSERT feed VALUES (@run_time)", schedule: "every 6 hours" });
  await db.schedules.create({ name: "growth", query: GROWTH, schedule: "every day 09:00", destination: "growth" });
  const runs = await db.clock.advance(30 * DAY);
  assert.deepEqual([runs.length, runs.filter((run) => run.state === "SUCCEEDED").length], [150, 150]);
  const growth = await valuesOf(db, "SELECT * FROM growth ORDER BY day");
  assert.deepEqual(growth[0], ["2024-01-01", "2024-01-01T09:00:00Z", 1]);
  assert.deepEqual(growth.at(-1), ["2024-01-30", "2024-01-30T09:00:00Z", 117]);

  await db.schedules.pause("feed");
  assert.equal((await db.clock.advance(DAY)).length, 1);
  assert.equal((await db.schedules.resume("feed")).nextRunTime, "2024-02-01T06:00:00Z");
  await db.schedules.remove("feed");
  await assert.rejects(db.schedules.history("feed"), { reason: "notFound" });
  assert.equal((await db.schedules.history("growth")).length, 31);
  await assert.rejects(db.clock.advance(20_000 * DAY), /more than 10000 scheduled runs/);
});

test("a backfill writes one shard or partition for each time", async (t) => {
  const db = await onNewYearsDay(t);
  const daily = { query: "SELECT @run_date AS day", schedule: "every day 00:30", writeDisposition: "WRITE_TRUNCATE" };
  await db.schedules.create({ ...daily, name: "shards", destination: 'day_{run_time-1h|"%Y%m%d"}' });
  const runs = await db.schedules.backfill("shards", "2023-03-01 00:30:00", "2023-03-03 00:30:00");
  assert.deepEqual(
    runs.map((run) => run.destination),
    ["day_20230228", "day_20230301"],
  );
  await db.schedules.create({ ...daily, name: "parts", destination: `days$\{run_date}`, partitioningField: "day" });
  await db.schedules.backfill("parts", "2023-03-01", "2023-03-03");
  await db.schedules.backfill("parts", "2023-03-02", "2023-03-04");
  assert.deepEqual(await valuesOf(db, "SELECT COUNT(*), COUNT(DISTINCT day) FROM days"), [[3, 3]]);
});

test("a run that fails is recorded, and a schedule that could never run is refused", async (t) => {
  const db = await onNewYearsDay(t);
  await db.schedules.create({ name: "lost", query: "SELECT * FROM missing", schedule: "on demand" });
  assert.equal((await db.schedules.run("lost")).error.reason, "notFound");
  assert.equal((await db.schedules.list())[0].lastRun.state, "FAILED");
  for (const [options, reason] of [
    [{ name: "lost" }, "duplicate"],
    [{ schedule: "0 9 * * *" }, "invalid"],
    [{ query: "SELEC 1" }, "invalidQuery"],
    [{ query: "DELETE t WHERE TRUE", destination: "t" }, "invalid"],
    [{ destination: "t_{today}" }, "invalid"],
  ]) {
    await assert.rejects(db.schedules.create({ name: "new", query: "SELECT 1", ...options }), { reason });
  }
});

test("schedules and the clock are stored, and a schedule runs by itself when it is due", async (t) => {
  const storage = await folder(t);
  const before = await open({ storage });
  await before.clock.set("2024-01-01 08:59:58", { stopped: true });
  await before.schedules.create({
    name: "nine",
    query: "SELECT 1 AS n",
    schedule: "every day 09:00",
    destination: "t",
  });
  await before.close();

  const db = await open({ storage });
  try {
    assert.equal((await db.schedules.list())[0].nextRunTime, "2024-01-01T09:00:00Z");
    await db.clock.set("2024-01-01 08:59:59.8");
    while (!(await db.schedules.history("nine")).length) await setTimeout(50, null, { signal: t.signal });
    assert.deepEqual(await valuesOf(db, "SELECT n FROM t"), [[1]]);
  } finally {
    await db.close();
  }
});

test("time travel reads each version for seven days, schema and all", async (t) => {
  const db = await onNewYearsDay(t);
  const asOf = (time) => valuesOf(db, `SELECT * FROM t FOR SYSTEM_TIME AS OF '2024-01-${time}'`);
  for (const sql of [
    "CREATE TABLE t AS SELECT 1 AS n",
    "UPDATE t SET n = 2 WHERE TRUE",
    "CREATE OR REPLACE TABLE t AS SELECT 'x' AS s",
  ]) {
    await db.query(sql);
    await db.clock.advance(DAY);
  }
  assert.deepEqual([await asOf("01 23:59:59"), await asOf("02"), await asOf("03")], [[[1]], [[2]], [["x"]]]);
  await db.query("CREATE TABLE back CLONE t FOR SYSTEM_TIME AS OF '2024-01-01'");
  await db.clock.advance(5 * DAY);
  await assert.rejects(asOf("01 23:59:59"), /Invalid snapshot time/);
  assert.deepEqual([await asOf("02"), await valuesOf(db, "SELECT n FROM back")], [[[2]], [[1]]]);
});

test("time travel sees a script's own statements, and nothing that was undone", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE t AS SELECT 1 AS n");
  const script = `DECLARE moment TIMESTAMP; UPDATE t SET n = 2 WHERE TRUE; SET moment = CURRENT_TIMESTAMP();
    UPDATE t SET n = 3 WHERE TRUE; SELECT n FROM t FOR SYSTEM_TIME AS OF moment`;
  assert.deepEqual(await valuesOf(db, script), [[2]]);

  const cancelled = `UPDATE t SET n = 8 WHERE TRUE; UPDATE t SET n = 9 WHERE TRUE; ${ENDLESS}`;
  await assert.rejects(db.query(cancelled, { signal: AbortSignal.timeout(200) }), { reason: "stopped" });
  await db.query("UPDATE t SET n = 4 WHERE TRUE");
  const jobs = "SELECT creation_time FROM `region-us`.INFORMATION_SCHEMA.JOBS WHERE query LIKE 'UPDATE t SET n = 9%'";
  const [[time]] = await valuesOf(db, jobs);
  assert.deepEqual(await valuesOf(db, `SELECT n FROM t FOR SYSTEM_TIME AS OF '${time}'`), [[3]]);
});

test("history gives way before memory runs out", async (t) => {
  const db = await database(t, { memoryLimitBytes: 16 << 20 });
  await db.query(
    "CREATE TABLE t AS SELECT FARM_FINGERPRINT(CAST(n AS STRING)) AS n FROM UNNEST(GENERATE_ARRAY(1, 60000)) n",
  );
  const { now } = await db.clock.read();
  await db.query(
    "FOR round IN (SELECT * FROM UNNEST(GENERATE_ARRAY(1, 40))) DO UPDATE t SET n = ~n WHERE TRUE; END FOR",
  );
  await assert.rejects(db.query(`SELECT 1 FROM t FOR SYSTEM_TIME AS OF '${now}'`), /has memory to spare/);
});

test("tables expire, views refresh and cached results lapse by the clock", async (t) => {
  const db = await onNewYearsDay(t);
  await db.query(`CREATE TABLE brief (n INT64) OPTIONS (expiration_timestamp = '2024-01-02');
    CREATE TABLE t AS SELECT n FROM UNNEST([1, 2, 3]) n;
    CREATE MATERIALIZED VIEW total AS SELECT SUM(n) AS n FROM t;
    INSERT t VALUES (4)`);
  const cost = async (sql) => (await db.query(sql)).stats.totalBytesProcessed;
  const costs = async () => [await cost("SELECT n FROM total"), await cost("SELECT n FROM t")];
  assert.deepEqual(
    [await costs(), await costs()],
    [
      [32, 32],
      [0, 0],
    ],
  );
  await db.clock.advance(DAY);
  assert.deepEqual(await costs(), [8, 32]);
  await assert.rejects(db.table("brief"), { reason: "notFound" });
});
