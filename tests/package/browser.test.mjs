import assert from "node:assert/strict";
import { test } from "node:test";
import { launch, serve } from "../support/browser.mjs";
import { ENDLESS } from "../support/database.mjs";

/** The policy that docs/embedding.md states. */
const POLICY = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:";

test("the package in Chromium", async (t) => {
  const pages = { "/index.html": "<!doctype html><title>Test</title>" };
  const origin = await serve(t, "dist", { pages, headers: { "content-security-policy": POLICY } });
  const context = await (await launch(t)).newContext();

  /** A new tab in which `db` is open. */
  async function tab(options = {}) {
    const page = await context.newPage();
    await page.goto(origin);
    await page.evaluate(async (options) => {
      window.db = await (await import("/index.js")).open(options);
      window.valuesOf = async (query) => (await db.query(query)).values();
    }, options);
    return page;
  }
  const valuesOf = (page, query) => page.evaluate((query) => valuesOf(query), query);

  await t.test("loads, queries and cancels under a strict policy", async () => {
    const page = await tab();
    const outcome = await page.evaluate(async (endless) => {
      await db.load("sales", new File(["county,total\nPolk,1000\nPolk,234.5\n"], "sales.csv"));
      const stop = new AbortController();
      const write = db.query(`CREATE OR REPLACE TABLE sales AS SELECT (${endless}) AS n`, {
        signal: stop.signal,
        onProgress: () => stop.abort(),
      });
      const reason = await write.catch((error) => error.reason);
      return [reason, (await db.query("SELECT county, SUM(total) AS total FROM sales GROUP BY county")).rows()];
    }, ENDLESS);
    assert.deepEqual(outcome, ["stopped", [{ county: "Polk", total: 1234.5 }]]);
  });

  await t.test("fetches the JavaScript sandbox on first use, and survives its deepest recursion", async () => {
    const page = await tab();
    const hasFetched = () =>
      page.evaluate(() => performance.getEntriesByType("resource").some(({ name }) => name.endsWith("sandbox.js")));
    const run = (code) => valuesOf(page, `CREATE TEMP FUNCTION f() RETURNS INT64 LANGUAGE js AS '${code}'; SELECT f()`);
    await valuesOf(page, "SELECT 1");
    assert.equal(await hasFetched(), false);
    await assert.rejects(run("const deeper = () => deeper() + 1; return deeper();"), /stack/);
    assert.deepEqual(await run("const count = (n) => n && 1 + count(n - 1); return count(400);"), [[400]]);
    assert.equal(await hasFetched(), true);
  });

  await t.test("a trap rejects what is pending, and the engine restarts on its stored data", async () => {
    const page = await tab({ storage: "trap" });
    await valuesOf(page, "CREATE TABLE t AS SELECT 1 AS a");
    // The engine reads this clock from inside wasm, so the exception cuts through it as a trap does.
    await page.workers()[0].evaluate(() => {
      Date.now = () => {
        throw new WebAssembly.RuntimeError("unreachable");
      };
    });
    const failures = await page.evaluate(() =>
      Promise.all(["DROP TABLE t", "SELECT 1"].map((query) => db.query(query).catch((error) => error.reason))),
    );
    assert.deepEqual(failures, ["internalError", "internalError"]);
    assert.deepEqual(await valuesOf(page, "SELECT a FROM t"), [[1]]);
  });

  await t.test("storage survives its tab, and is open in one tab at a time", async () => {
    const first = await tab({ storage: "shared" });
    await valuesOf(first, "CREATE TABLE t AS SELECT x, CAST(x AS STRING) AS s FROM UNNEST(GENERATE_ARRAY(1, 1000)) x");
    await assert.rejects(tab({ storage: "shared" }), /open in another tab/);
    await first.close();
    assert.deepEqual(await valuesOf(await tab({ storage: "shared" }), "SELECT SUM(x), MAX(s) FROM t"), [
      [500500, "999"],
    ]);
  });

  await t.test("a tab closed while it commits leaves the state before or after", async () => {
    const script = (n) =>
      `CREATE OR REPLACE TABLE a AS SELECT ${n} AS n; CREATE OR REPLACE TABLE b AS SELECT ${n} AS n`;
    let page = await tab({ storage: "killed" });
    await valuesOf(page, script(-1));
    // The commit makes four puts: two chunks, their index and the manifest. The tab goes as each is issued.
    for (let puts = 0, before = -1; puts < 4; puts++) {
      await page.evaluate(
        ([puts, script]) =>
          new Promise((reached) => {
            const put = IDBObjectStore.prototype.put;
            IDBObjectStore.prototype.put = function (...args) {
              if (puts-- === 0) {
                this.transaction.oncomplete = null;
                reached();
              }
              return put.apply(this, args);
            };
            db.query(script);
          }),
        [puts, script(puts)],
      );
      await page.close();
      page = await tab({ storage: "killed" });
      const [[a, b]] = await valuesOf(page, "SELECT a.n, b.n FROM a, b");
      assert.ok(a === b && (a === before || (puts === 3 && a === 3)), `${a} and ${b} after ${puts} puts`);
      before = a;
    }
  });

  await t.test("a full quota is an error that leaves the last commit whole", async () => {
    const page = await (await context.browser().newContext()).newPage();
    await page.goto(origin);
    await (await page.context().newCDPSession(page)).send("Storage.overrideQuotaForOrigin", {
      origin,
      quotaSize: 300_000,
    });
    const outcome = await page.evaluate(async () => {
      const db = await (await import("/index.js")).open({ storage: "small" });
      await db.query("CREATE TABLE t AS SELECT 0.5 AS x");
      const error = await db
        .query("INSERT t SELECT RAND() FROM UNNEST(GENERATE_ARRAY(1, 200000))")
        .catch((error) => error);
      return [error.reason, (await db.query("SELECT x FROM t")).values()];
    });
    assert.deepEqual(outcome, ["resourcesExceeded", [[0.5]]]);
  });
});
