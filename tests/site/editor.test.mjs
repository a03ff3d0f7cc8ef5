// Writing, running and keeping queries.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole, userOf } from "../support/console.mjs";
import { ENDLESS } from "../support/database.mjs";

test("the editor", async (t) => {
  const user = await openConsole(t);
  const { page } = user;
  const text = () => user.editor().innerText();
  await user.assertAccessible();
  await user.run(`CREATE TABLE visits AS
    SELECT n AS visit_id, 'Polk' AS county, STRUCT('Firefox' AS browser) AS device, [STRUCT('/' AS page_path)] AS hits
    FROM UNNEST(GENERATE_ARRAY(1, 1024)) AS n`);
  await user.see("The CREATE TABLE AS SELECT statement succeeded");
  await user.see("This has run. A second run would fail: Already Exists");

  await t.test("highlights, counts bytes and underlines errors while typing", async () => {
    await user.write("SELECT visit_id, '''a\nb''' -- note\nFROM visits");
    await user.see("This query will process 8 KB when run.");
    assert.deepEqual(await page.locator(".tok-keyword").allInnerTexts(), ["SELECT", "FROM"]);
    assert.deepEqual(await page.locator(".tok-string").allInnerTexts(), ["'''a", "b'''"]);
    await user.write("SELECT conty FROM visits");
    await user.see("Did you mean county?");
    assert.equal(await page.locator(".cm-lintRange-error").innerText(), "conty");
  });

  await t.test("completes tables, columns, nested fields and functions", async () => {
    async function complete(start, typed, wanted) {
      await user.write(start);
      await page.keyboard.type(typed);
      await page.getByRole("option", { name: wanted, selected: true }).waitFor();
    }
    await complete("SELECT 1 FROM ", "vis", "visits");
    await complete("SELECT 1 FROM visits WHERE ", "visit_", "visit_id");
    await complete("SELECT 1 FROM visits AS v WHERE v.device", ".", "browser");
    await complete("SELECT 1 FROM visits, UNNEST(hits) AS h WHERE h", ".", "page_path");
    await complete("SELECT ", "approx_count_d", "APPROX_COUNT_DISTINCT");
    await user.see("APPROX_COUNT_DISTINCT(", page.locator(".cm-completionInfo"));
    // For a moment after it opens, the list lets keys through to the text.
    await page.waitForTimeout(150);
    await page.keyboard.press("Tab");
    assert.equal(await text(), "SELECT APPROX_COUNT_DISTINCT");

    await complete("SELECT 1 FROM visits GROUP BY ", "county", "county");
    await page.waitForTimeout(150);
    await page.keyboard.press("Enter");
    assert.equal(await page.locator(".cm-line").count(), 2, "Enter after a finished name starts a line");
  });

  await t.test("shows advice in place, and applies its fix", async () => {
    await user.write("SELECT visit_id FROM visits WHERE LOWER(county) LIKE '%pol%'");
    await user.press("1 suggestion");
    assert.equal((await page.locator(".cm-lintRange-warning").allInnerTexts()).join(""), "LOWER(county) LIKE '%pol%'");
    await user.assertAccessible();
    await user.press("Use REGEXP_CONTAINS");
    assert.equal(await text(), "SELECT visit_id FROM visits WHERE REGEXP_CONTAINS(county, r'(?i)pol')");
  });

  await t.test("runs only the selection", async () => {
    await user.write("DROP TABLE visits;\nSELECT COUNT(*) FROM visits");
    await page.keyboard.press("Shift+Home");
    await user.press("Run selection");
    assert.deepEqual(await user.cells(), [["1024"]]);
  });

  await t.test("gives a short query's room to its results, until the splitter is moved", async () => {
    const height = async () => (await page.locator(".query-editor").boundingBox()).height;
    await user.run("SELECT 1");
    assert.equal(await height(), 110);
    await user.write(`SELECT${"\n".repeat(20)}1`);
    assert.equal(await height(), 250);
    await page.getByRole("separator", { name: "Height of the editor" }).press("ArrowDown");
    await user.run("SELECT 1");
    assert.equal(await height(), 274);
  });

  await t.test("stays alive during a long query, and stops it", async () => {
    await user.write(ENDLESS);
    await user.press("Run");
    await page.getByRole("progressbar").waitFor();
    await user.write("SELECT county FROM visits");
    await user.see("This query will process 6 KB when run.");
    await user.press("Stop");
    await user.see("Stopped. Run it again");
  });

  await t.test("obeys its settings: cache, byte limit, rules and destination", async () => {
    const configure = async (fields) => {
      await user.press("Settings");
      await user.submit("Save", fields);
    };
    const top = "SELECT visit_id FROM visits ORDER BY 1 DESC LIMIT 2";
    await user.run(top);
    await user.tab("Execution details");
    await user.see("top_n");
    await user.run(top);
    await user.see("0 B (results cached)");
    await user.see("These results came from the cache");

    await configure({ "Use cached results": false, "A sort that feeds a LIMIT": false });
    await user.run(top);
    await user.see("Stages");
    assert.equal(await page.getByText("top_n", { exact: true }).count(), 0);

    await user.press("Settings");
    await user.fill({ "Maximum bytes billed": "plenty" });
    await user.press("Save", user.dialog);
    await user.see('"plenty" is not a size');
    await user.assertAccessible();
    await user.submit("Save", { "Maximum bytes billed": "1 MB" });
    await user.run(top);
    await user.see(/limit for bytes billed: 1048576/);

    await configure({ "Maximum bytes billed": "", "Destination table": "main.latest" });
    await user.run(top);
    await user.see("latest", page.getByRole("tree"));
    await configure({ "Destination table": "" });
  });

  await t.test("saves a view and a query, which survive a reload with the open tabs", async () => {
    await user.write("SELECT county FROM visits -- kept");
    await user.menu("Save", "Save as view");
    await user.submit("Save", { "View name": "counties" });
    await user.menu("Save", "Save query");
    await user.submit("Save", { Name: "Counties report" });
    await page.keyboard.press("Escape");
    await page.getByRole("tab", { name: "Counties report" }).press("Delete");
    await user.press("New query");
    await user.write("SELECT COUNT(*) FROM counties");

    await page.reload();
    await user.button("Reopen Counties report").waitFor();
    await user.press("Run");
    assert.deepEqual(await user.cells(), [["1024"]]);
    await user.explore("Counties report");
    await user.see("-- kept");
    await user.menu("Save", "Delete saved query");
    await user.submit("Delete");
    assert.doesNotMatch(await page.getByRole("tree").innerText(), /Counties report/);
  });

  await t.test("shares a link that never runs by itself, even when another tab has the database", async () => {
    const dangerous = "DROP TABLE visits -- 100% & #é";
    await user.write(dangerous);
    await user.press("Share");
    const link = await user.dialog.getByLabel("Link").inputValue();
    const other = userOf(await page.context().newPage());
    await other.page.goto(link);
    await other.press("Use it here");
    await other.see("has not been run");
    assert.equal(await other.editor().innerText(), dangerous);
    await user.see("Tabquery is open in another tab");
    await other.run("SELECT COUNT(*) FROM visits");
    assert.deepEqual(await other.cells(), [["1024"]]);
  });
});
