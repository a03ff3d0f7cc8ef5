import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { launch, serve } from "../support/browser.mjs";
import { database, ENDLESS, file, valuesOf } from "../support/database.mjs";
import { DEEP, LARGE, REFUSED, SETUP } from "../support/extremes.mjs";

const SMALL = { memoryLimitBytes: 64 << 20 };
const ROOMY = { memoryLimitBytes: 400 << 20 };

/** Runs where the database is. A profile and advice take the most stack. */
async function attempt([sql, isDeep], db = globalThis.db) {
  try {
    const [[value]] = (await db.query(sql, { profile: isDeep })).values();
    if (isDeep) await db.advise(sql);
    return { value };
  } catch ({ reason, message }) {
    return { reason, message };
  }
}

/** Opens a database in a new tab of Chromium, whose workers have far less stack than Node's. */
async function tab(t, options) {
  const origin = await serve(t, "dist", { pages: { "/index.html": "<!doctype html><title>Test</title>" } });
  const page = await (await launch(t)).newPage();
  await page.goto(origin);
  await page.evaluate(async (options) => {
    window.db = await (await import("/index.js")).open(options);
  }, options);
  return page;
}

const HOSTS = {
  Node: (t, options) => database(t, options).then((db) => (sql, isDeep) => attempt([sql, isDeep], db)),
  Chromium: (t, options) => tab(t, options).then((page) => (sql, isDeep) => page.evaluate(attempt, [sql, isDeep])),
};

for (const [host, start] of Object.entries(HOSTS)) {
  test(`in ${host}, deep and large queries work up to their limit`, async (t) => {
    const run = await start(t, ROOMY);
    await run(SETUP);
    for (const [name, [sql, value]] of Object.entries(LARGE)) assert.deepEqual(await run(sql), { value }, name);
    for (const [name, { sql, works, refused = 5000 }] of Object.entries(DEEP)) {
      const isRefused = async (size) => {
        const { value, message } = await run(sql(size), true);
        if (value !== size)
          assert.match(String(message), /nested too deeply|too complex/, `${name}, ${size}: ${message}`);
        return value !== size;
      };
      assert.deepEqual([await isRefused(works), await isRefused(refused)], [false, true], name);
      // Only Chromium comes near the end of its stack.
      for (let [low, high] = [works, 3 * works]; host === "Chromium" && high - low > Math.max(1, works / 20);) {
        const size = (low + high) >> 1;
        if (await isRefused(size)) high = size;
        else low = size;
      }
    }
  });

  test(`in ${host}, what has no end is refused, and the database goes on`, async (t) => {
    const run = await start(t, SMALL);
    await run(SETUP);
    for (const [name, [sql, cause]] of Object.entries(REFUSED)) {
      assert.match((await run(sql)).message, cause, name);
      assert.deepEqual(await run("SELECT x FROM one"), { value: 1 }, name);
    }
  });
}

test("an endless script lets its cancel in", async (t) => {
  const db = await database(t);
  for (const script of [
    "LOOP END LOOP",
    "WHILE TRUE DO BEGIN SELECT 1 / 0; EXCEPTION WHEN ERROR THEN END; END WHILE",
  ]) {
    await assert.rejects(db.query(script, { signal: AbortSignal.timeout(100) }), { reason: "stopped" });
    assert.deepEqual(await valuesOf(db, "SELECT 1"), [[1]]);
  }
});

test("a gzip bomb is refused", async (t) => {
  const db = await database(t, SMALL);
  const bomb = (text) => new Blob(Array(1000).fill(gzipSync(text.repeat((8 << 20) / text.length))));
  await assert.rejects(db.load("t", bomb("a")), { reason: "resourcesExceeded" });
  await assert.rejects(db.load("t", bomb("\n")), /no row in its first 100,000 lines/);
  const rows = Array.from({ length: 200 }, (_, at) => `${at},${Math.sqrt(at)},${Math.cbrt(at)}\n`).join("");
  await assert.rejects(db.load("t", bomb(rows)), { reason: "resourcesExceeded" });
  assert.equal((await db.load("t", file("a\n1\n"))).rowCount, 1);
});

test("tables and operators that pause give the same answers", async (t) => {
  const db = await database(t);
  await db.query(`
    CREATE TABLE t PARTITION BY RANGE_BUCKET(n, GENERATE_ARRAY(0, 600000, 10000)) AS
    SELECT n, FARM_FINGERPRINT(s) AS h, s FROM UNNEST(GENERATE_ARRAY(1, 600000)) n, UNNEST([CAST(n AS STRING)]) s`);
  const twice = "(FROM t |> UNION ALL (FROM t))";
  const wrongRows = (test) => `SELECT 600000 + COUNTIF(NOT is_right) FROM (SELECT ${test} AS is_right FROM t)`;
  for (const query of [
    `SELECT COUNT(DISTINCT h) FROM ${twice}`,
    `SELECT COUNT(*) FROM (SELECT DISTINCT s, h FROM ${twice})`,
    `SELECT COUNTIF(c = 2) FROM (SELECT COUNT(*) AS c FROM ${twice} GROUP BY h, s)`,
    "SELECT COUNTIF(a.n = b.n) FROM t a JOIN t b USING (s, h)",
    "SELECT COUNTIF(s = CAST(i + 1 AS STRING)) FROM UNNEST(SPLIT((SELECT STRING_AGG(s ORDER BY n) FROM t))) s WITH OFFSET i",
    wrongRows("SUM(n) OVER (ORDER BY n) = DIV(n * (n + 1), 2)"),
    wrongRows("MAX(n) OVER (ORDER BY n DESC RANGE BETWEEN 20000 PRECEDING AND 3 FOLLOWING) = LEAST(n + 20000, 600000)"),
  ]) {
    assert.deepEqual(await valuesOf(db, query), [[600_000]], query);
  }
});

test("addresses above 2 GB work", async (t) => {
  const db = await database(t, { memoryLimitBytes: 3.5 * 2 ** 30 });
  const ballast = "SELECT REPEAT(FORMAT('%05d', x), 20000) AS s FROM UNNEST(GENERATE_ARRAY(1, 2300)) x";
  for (let at = 0; at < 10; at++) await db.query(`CREATE TABLE ballast${at} AS ${ballast}`);
  await db.load("t", file(`n,s\n${Array.from({ length: 500_000 }, (_, n) => `${n},é${n}`).join("\n")}`));
  await db.load("copy", await db.export("SELECT * FROM t", { format: "PARQUET" }));
  const rows = await valuesOf(db, "SELECT s, copy.n FROM t JOIN copy USING (s) ORDER BY t.n DESC");
  assert.deepEqual([rows.length, rows[0]], [500_000, ["é499999", 499_999]]);
  const ends = "SELECT COUNT(DISTINCT s), SUM(LENGTH(s)) FROM `main.ballast*`";
  assert.deepEqual(await valuesOf(db, ends), [[2300, 2.3e9]]);
});

// A leak of a kilobyte a round would outgrow the limit in 10,000 rounds: `ROUNDS=10000` runs that many.
test("rounds of load, query, cancel and drop fit in the least memory", async (t) => {
  const db = await database(t, { memoryLimitBytes: 8 << 20 });
  for (let round = 0; round < (process.env.ROUNDS ?? 1000); round++) {
    await db.load(`t${round}`, file(`n,s\n${round},a\n1,b\n`));
    const stop = new AbortController();
    const endless = db
      .query(ENDLESS, { signal: stop.signal, onProgress: () => stop.abort() })
      .catch(({ reason }) => reason);
    if (round % 20) stop.abort();
    assert.equal(await endless, "stopped");
    assert.deepEqual(await valuesOf(db, `SELECT SUM(n) FROM t${round}`), [[round + 1]]);
    await db.query(`DROP TABLE t${round}`);
  }
});
