import assert from "node:assert/strict";
import { test } from "node:test";
import { database } from "../support/database.mjs";

test("advice comes with a span, the bytes saved and a fix, and changes nothing", async (t) => {
  const db = await database(t);
  await db.query(`CREATE SCHEMA shop; CREATE TABLE shop.sales PARTITION BY day AS
    SELECT DATE '2024-01-01' + n AS day, n FROM UNNEST(GENERATE_ARRAY(0, 9)) AS n`);
  const sql = "SELECT '😀', n FROM sales WHERE CAST(day AS STRING) = '2024-01-03' AND n > @least";
  const options = { defaultDataset: "shop", params: { least: 0 } };
  const [finding, ...others] = await db.advise(sql, options);
  assert.deepEqual(
    [finding.rule, finding.bytesSaved, finding.fix.sameResult, others],
    ["defeatedPruning", 144, true, []],
  );
  assert.equal(sql.slice(finding.span.start, finding.span.end), "CAST(day AS STRING) = '2024-01-03'");
  assert.deepEqual((await db.query(finding.fix.sql, options)).values(), [["😀", 2]]);
  assert.deepEqual(await db.advise(finding.fix.sql, options), []);

  // Moving a condition would give its parameter another one's value.
  const positional = "SELECT n FROM shop.sales WHERE day > ? AND CAST(n AS STRING) LIKE ? AND n = ?";
  const [order] = await db.advise(positional, { params: ["2024-01-02", "1%", 1] });
  assert.deepEqual([order.rule, order.fix], ["filterOrder", undefined]);

  await db.advise("DROP TABLE shop.sales");
  await assert.rejects(db.advise("SELECT m FROM shop.sales"), { reason: "invalidQuery", span: { start: 7, end: 8 } });
});

test("the functions and the optimizer's rules are listed", async (t) => {
  const db = await database(t);
  const functions = new Map((await db.functions()).map((each) => [each.name, each]));
  assert.deepEqual(
    ["+", "SUBSTR", "SUM", "LAG"].map((name) => functions.get(name).kind),
    ["operator", "scalar", "aggregate", "window"],
  );
  assert.deepEqual(functions.get("SUBSTR").aliases, ["SUBSTRING"]);
  assert.deepEqual(functions.get("ARRAY_LENGTH").signatures, ["ARRAY_LENGTH(ARRAY<T>) -> INT64"]);
  const disabledRules = (await db.rules()).map((rule) => rule.name);
  assert.ok(disabledRules.includes("top_n"));
  assert.deepEqual((await db.query("SELECT 1", { disabledRules })).values(), [[1]]);
});
