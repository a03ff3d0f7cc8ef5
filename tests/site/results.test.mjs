// Results, execution details, the job history and comparisons.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole } from "../support/console.mjs";
import { database, ENDLESS, ROW_OF_EVERY_TYPE, SELECT_EVERY_TYPE } from "../support/database.mjs";

test("results and plans", async (t) => {
  const user = await openConsole(t);
  const { page } = user;
  const grid = page.getByRole("grid");

  await t.test("the grid reaches every one of a million rows, drawing only a few", async () => {
    await user.run("SELECT n, CAST(n * 2 AS STRING) AS twice FROM UNNEST(GENERATE_ARRAY(1, 1000000)) AS n");
    await user.see("1,000,000 rows");
    await grid.evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    await user.see("2000000", grid);
    assert.ok((await user.cells()).length < 30);
    await grid.press("Control+Home");
    await grid.press("PageDown");
    await grid.press("Control+End");
    await grid.press("ArrowUp");
    await user.see("1999998", page.locator("[role=gridcell][aria-selected=true]"));
    await user.assertAccessible();
  });

  await t.test("nested values show as columns, as tables and as JSON", async () => {
    await user.run(
      "SELECT 9007199254740993 AS id, STRUCT('Ames' AS city) AS place, [STRUCT('a' AS sku, [1, 2] AS sizes)] AS items, NULL AS gap",
    );
    assert.deepEqual(await grid.locator("[role=columnheader] b").allInnerTexts(), ["id", "place.city", "items", "gap"]);
    assert.deepEqual(await user.cells(), [["9007199254740993", "Ames", '1[{"sku":"a","sizes":[1,2]}]', "NULL"]]);
    await grid.getByText("sku").click();
    assert.deepEqual(await page.locator(".inspector thead th").allInnerTexts(), ["Offset", "sku", "sizes"]);
    await user.tab("JSON");
    await user.see('"id": 9007199254740993');
  });

  await t.test("a chart draws bars and lines", async () => {
    await user.run(
      "SELECT DATE '2024-01-01' + n AS day, n * n AS square, MOD(n, 2) AS odd FROM UNNEST([1, 2, 3, 4]) AS n",
    );
    await user.tab("Chart");
    await page.getByLabel("Series").selectOption("odd");
    await page.locator(".chart [aria-label=line]").nth(1).waitFor();
    await page.getByLabel("Chart type").selectOption("Bar");
    await page.locator(".chart rect").nth(3).waitFor();
    await user.assertAccessible();
    await user.run("SELECT city, DATE '2024-01-01' + n AS day, n FROM UNNEST([1, 2]) AS n, UNNEST(['A', 'B']) AS city");
    await page.locator(".chart [aria-label=line]").nth(1).waitFor();
    assert.equal(await page.getByLabel("Series").inputValue(), "city");
  });

  await t.test("downloads hold the rows on screen, with formulas disarmed", async (t) => {
    await user.run("SELECT '=1+1' AS formula, GENERATE_UUID() AS `row id`");
    await user.tab("Results");
    const [[, id]] = await user.cells();
    assert.equal(String(await user.downloaded(() => user.menu("Download", "CSV"))), `formula,row id\n"'=1+1",${id}\n`);
    await user.run(SELECT_EVERY_TYPE);
    const db = await database(t);
    await db.load("copy", await user.downloaded(() => user.menu("Download", "Parquet")));
    assert.deepEqual((await db.query("SELECT * FROM copy")).rows(), [ROW_OF_EVERY_TYPE]);
    await user.menu("Download", "CSV");
    await user.see("Use JSON or Parquet", page.getByRole("alert"));
    await user.press("Dismiss");
  });

  const JOIN =
    "SELECT COUNT(*) AS pairs FROM events AS a JOIN events AS b ON a.kind = b.kind WHERE a.day = '2024-01-02'";
  await t.test("execution details show figures, stages, slots, what was read, and insights", async () => {
    await user.run(`CREATE TABLE events PARTITION BY day AS
      SELECT DATE '2024-01-01' + MOD(n, 4) AS day, MOD(n, 3) AS kind, n FROM UNNEST(GENERATE_ARRAY(1, 6000)) AS n`);
    await user.run(JOIN);
    await user.tab("Execution details");
    await user.see(/Elapsed time measured.*Slot time consumed modelled.*Bytes shuffled.*Bytes spilled/);
    await user.see(/Join explosion in S/);
    await user.see("Read 2 of 3 columns: day, kind. Read 1 of 4 partitions: 20240102.");
    await page.getByRole("img", { name: "the busiest with 1,500 rows" }).waitFor();
    await page.getByRole("button", { name: /^S00/ }).click();
    await user.see("READ");
    await user.assertAccessible();
  });

  await t.test("the graph's edges follow the rows, and a box lights up its SQL", async () => {
    await user.tab("Execution graph");
    await user.press("Operators");
    await user.see("3M", page.locator(".plan-canvas"));
    const widths = await page
      .locator(".plan-canvas div > svg > path")
      .evaluateAll((paths) => paths.map((path) => Number(path.getAttribute("stroke-width"))));
    assert.ok(Math.max(...widths) > 5 * Math.min(...widths));
    await page.locator(".plan-node", { hasText: /join/i }).press("Enter");
    await user.see(/Rows out\s*3,000,000/);
    assert.match((await page.locator(".lit").allInnerTexts()).join(""), /JOIN events AS b ON a.kind = b.kind/);
    await user.assertAccessible();
  });

  await t.test("the history keeps jobs and their plans over a reload, and labels cache hits", async () => {
    await user.run(JOIN);
    await user.run("SELECT 1 / 0");
    await user.write(ENDLESS);
    await user.press("Run");
    await user.go("History");
    await user.press("Stop");
    await user.see("Stopped");
    await page.reload();
    await user.see("Stopped");
    const rows = await page.getByRole("row").allInnerTexts();
    assert.match(rows[2], /Failed\s+SELECT 1 \/ 0/);
    assert.match(rows[3], /Done.*AS pairs.*\d\d:\d\d:\d\d\s+\d\d:\d\d:\d\d.*Cache hit/s);
    await user.button(JOIN).nth(1).click();
    await user.see(/Started.*UTC.*Ended.*UTC/);
    await user.tab("Execution details");
    await user.see("Join explosion");
    await user.assertAccessible();
    await user.press("Open as new query");
    assert.equal(await user.editor().innerText(), JOIN);
  });

  await t.test("any two runs compare, and only reading is repeated", async () => {
    await user.run("SELECT kind, SUM(n / 7) FROM events GROUP BY kind ORDER BY kind");
    await user.run("SELECT kind, SUM(n) / 7 FROM events GROUP BY kind ORDER BY kind DESC");
    await user.go("History");
    for (const at of [0, 1]) await page.getByRole("checkbox").nth(at).check();
    await user.press("Compare");
    await user.see("As recorded in the history");
    await page.getByLabel("Timed runs").selectOption("3");
    await user.press("Run both");
    await user.see("The answers are equal, in a different order.");
    await user.see("in 3 uncached runs", page.getByRole("region", { name: "Query B" }));

    await user.write(
      "DECLARE off DEFAULT 0.01; SELECT kind, SUM(n / 7) + IF(kind = 0, off, 0) FROM events GROUP BY kind;",
      "SQL of query B",
    );
    await user.see("Edited since it ran");
    await user.press("Run both");
    await user.see("The answers differ: 1 of 3 rows in A is not in B.");

    await user.write("SELECT 1; -- then;\nDELETE events WHERE TRUE", "SQL of query B");
    await user.press("Run both");
    await user.see("Only a SELECT can run here");
    await user.go("Query");
    await user.see("6,000", page.getByRole("tree"));
  });
});
