// The first page, the classroom file, and the main path in Firefox.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import puppeteer from "puppeteer-core";
import { findFirefox } from "../../scripts/toolchain.mjs";
import { launch, serve } from "../support/browser.mjs";
import { openConsole, userOf } from "../support/console.mjs";
import { folder } from "../support/database.mjs";
import { CLASSROOM } from "../support/labs.mjs";

test("the start view", async (t) => {
  const user = await openConsole(t, { view: "start" });
  const { page } = user;

  await t.test("generates the sample and runs both of its queries side by side", async () => {
    await user.assertAccessible();
    await user.press("Generate and compare");
    await page.getByText(/as fast|clearly faster/).waitFor({ timeout: 120_000 });
    await user.see("The answers are equal.");
    const [a, b] = ["A", "B"].map((letter) => page.getByRole("region", { name: `Query ${letter}` }));
    assert.match(await a.locator(".side-figures").innerText(), /Billed\s+40 MB\s+Rows\s+30\s.* in 5 uncached runs/s);
    assert.match(await b.locator(".side-figures").innerText(), /Billed\s+10 MB\s+Rows\s+30\s/);
    const [relational, flat] = await Promise.all([a, b].map((side) => side.locator(".plan-node").count()));
    assert.ok(relational > flat && flat > 1, `${relational} stages against ${flat}`);
    await user.assertAccessible();
    await user.tab("Results", a);
    await user.see("cstore_percentage", b);
  });

  await t.test("makes a table of each dropped file, and never touches one that exists", async () => {
    const zone = page.locator(".drop-zone");
    await user.drop(zone, { "Sales 2024.csv": "county,total\nPolk,1.5\nLinn,2\n", "bad.csv": 'a,b\n1,"2\n' });
    await user.see("sales_2024 · 2 rows, 2 columns");
    await user.see(/bad\.csv was not loaded.*line 2/);
    await user.drop(zone, { "sales-2024.csv": "county,total\nStory,3\n", "売上.csv": "n\n1\n" });
    await user.see("売上 · 1 row");
    await user.see("sales_2024_2 · 1 row");
    await user.button("Query it").first().click();
    assert.deepEqual(await user.cells(), [
      ["Polk", "1.5"],
      ["Linn", "2.0"],
    ]);
  });

  await t.test("fits a tablet and a phone, in every view", async () => {
    for (const width of [768, 390]) {
      await page.setViewportSize({ width, height: 1024 });
      for (const view of ["Start", "Labs", "Query", "Compare", "Dashboards", "Schedules", "History"]) {
        await user.go(view);
        await page.locator(`[aria-current][title=${view}]`).waitFor();
        const overflow = (parts) => parts.map(({ scrollWidth, clientWidth }) => scrollWidth - clientWidth);
        assert.deepEqual(await page.locator("html, .top > nav").evaluateAll(overflow), [0, 0], `${view} at ${width}`);
      }
    }
  });
});

test("the classroom file works from file:// with no network, and keeps its tables", async (t) => {
  const user = await openConsole(t, { address: CLASSROOM, offline: true });
  await user.run("CREATE TABLE t AS SELECT 'a' AS name, 20 AS n");
  await user.page.reload();
  await user.run(`CREATE TEMP FUNCTION twice(x FLOAT64) RETURNS FLOAT64 LANGUAGE js AS 'return 2 * x';
    SELECT name, twice(n) AS n FROM t`);
  assert.deepEqual(await user.cells(), [["a", "40.0"]]);
  await user.tab("Chart");
  await user.page.locator(".chart rect").waitFor();
});

test("with storage blocked, the console says so and works in memory", async (t) => {
  const page = await (await launch(t)).newPage();
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied for this document.", "SecurityError");
    };
    for (const name of ["localStorage", "indexedDB"]) Object.defineProperty(window, name, { get });
  });
  await page.goto(`${CLASSROOM}#/query`);
  const user = userOf(page);
  await user.see("Nothing here is being stored");
  await user.run("SELECT 6 * 7");
  assert.deepEqual(await user.cells(), [["42"]]);
});

test("the main path runs in Firefox, from a server and from the classroom file", async (t) => {
  const csv = join(await folder(t), "sales.csv");
  await writeFile(csv, "county,total\nPolk,1000\nPolk,234.5\nLinn,80\n");
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: findFirefox() });
  t.after(() => browser.close());
  for (const address of [`${await serve(t, "dist")}/site/`, CLASSROOM]) {
    const page = await browser.newPage();
    const see = (text) => page.waitForSelector(`::-p-text(${text})`);
    const press = async (text) => (await see(text)).click();
    await page.setViewport({ width: 1366, height: 768 });
    await page.goto(address);
    await (await page.waitForSelector(".drop-zone input")).uploadFile(csv);
    await press("Query it");
    await see("234.5");

    await page.reload();
    await (await page.waitForSelector("[aria-label='New query']")).click();
    await page.waitForSelector(".cm-focused .cm-placeholder");
    await page.keyboard.type("SELECT county, SUM(total) AS total FROM sales GROUP BY 1 ORDER BY 2");
    await see("42 B");
    await page.click(".toolbar .primary");
    await see("1234.5");
    assert.deepEqual(await page.$$eval("[role=gridcell]", (cells) => cells.map((cell) => cell.textContent)), [
      "Linn",
      "80.0",
      "Polk",
      "1234.5",
    ]);
    await press("Execution graph");
    await page.waitForSelector(".plan-node");
    await page.close();
  }
});
