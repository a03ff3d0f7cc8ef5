// The custom elements, on the page that docs/embedding.md shows.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { launch, serve } from "../support/browser.mjs";
import { userOf } from "../support/console.mjs";
import { ENDLESS } from "../support/database.mjs";

test("the elements", async (t) => {
  const [, snippet] = (await readFile("docs/embedding.md", "utf8")).match(/```html\n(.*?)```/s);
  const more = "<tabquery-cell>SELECT COUNT(*) FROM sales</tabquery-cell>".repeat(9);
  const fetched =
    '<tabquery-cell><script type="text/csv" data-table="far" data-src="far.csv"></script>SELECT n FROM far</tabquery-cell>';
  const pages = {
    "/index.html": `<!doctype html><html lang="en"><title>Cells</title>${snippet}${more}${fetched}`,
    "/far.csv": "n\n7\n",
  };
  const headers = {
    "content-security-policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:",
  };
  const page = await (await launch(t)).newPage();
  const user = userOf(page);
  const requests = [];
  page.on("request", (request) => requests.push(request.url().split("/").at(-1)));
  await page.goto(await serve(t, ".", { pages, headers }));
  const cells = page.locator("tabquery-cell");
  async function answer(cell, sql) {
    if (sql) await cell.getByRole("textbox").fill(sql);
    await user.press("Run", cell);
    await user.see(/processed/, cell);
    return cell.getByRole("gridcell").allInnerTexts();
  }

  await t.test("fetch the engine at the first Run, and share one worker", async () => {
    assert.equal(await cells.first().getByRole("textbox").innerText(), "SELECT * FROM totals WHERE total < 100");
    assert.ok(!requests.includes("engine.js"));
    for (let at = 9; at > 0; at--) assert.deepEqual(await answer(cells.nth(at)), ["3"]);
    assert.deepEqual(await answer(cells.first()), ["Linn", "80.0"]);
    await user.see("42 B processed", cells.first());
    assert.ok(!requests.includes("far.csv"));
    assert.deepEqual(await answer(cells.last()), ["7"]);
    assert.equal(page.workers().length, 1);
  });

  await t.test("a cell is edited, stopped and reset", async () => {
    const cell = cells.nth(1);
    await cell.getByRole("textbox").fill(ENDLESS);
    await user.press("Run", cell);
    await user.press("Stop", cell);
    await user.see("Stopped", cell);
    assert.deepEqual(await answer(cell, "DELETE sales WHERE TRUE; SELECT COUNT(*) FROM sales;"), ["0"]);
    await user.press("Reset", cell);
    assert.deepEqual(await answer(cell), ["3"]);
    await user.tab("Plan", cell);
    await cell.locator(".plan-node", { hasText: "sales" }).waitFor();
  });

  await t.test("a plan viewer runs its query, or shows a plan that it is given", async () => {
    const viewers = page.locator("tabquery-plan");
    await user.press("Show plan");
    await viewers.locator(".plan-node", { hasText: "sales" }).hover();
    await viewers.locator(".lit").first().waitFor();
    await page.evaluate(async () => {
      const db = await (await import("./dist/index.js")).open();
      const { plan } = await db.query("SELECT SUM(n) FROM UNNEST([1, 2]) AS n", { profile: true });
      document.body.append(Object.assign(document.createElement("tabquery-plan"), { plan }));
    });
    await viewers.nth(1).locator(".plan-node").first().waitFor();
    await user.assertAccessible();
  });

  await t.test("importing them on a server is harmless", () => assert.doesNotReject(import("tabquery/elements")));
});
