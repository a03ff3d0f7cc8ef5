// The explorer, its dialogs, the shell pane, and what must hold everywhere: the keyboard, and markup as text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole } from "../support/console.mjs";

test("the explorer and the shell", async (t) => {
  const user = await openConsole(t);
  const { page, dialog } = user;
  const tree = page.getByRole("tree");
  const panel = (name) => page.getByRole("tabpanel", { name, exact: true });

  await t.test("creates a dataset, and a table from an upload with a preview", async () => {
    await user.menu("Add", "Create dataset");
    await user.submit("Create dataset", { "Dataset ID": "shop", Description: "Ann's \\ shop" });
    await user.explore("shop");
    await user.see("Ann's \\ shop");
    await user.press("Create table");
    await user.choose("Choose file", { "Stores.csv": 'zip;name\n501;"Two\nlines"\n502;Depot\n' });
    await user.see("Detected CSV · semicolon-delimited · 1 header row · 2 columns · 2 rows");
    await user.press("Edit the detected schema");
    assert.equal(await dialog.getByLabel("Schema").inputValue(), "zip:INT64,\nname:STRING");
    assert.equal(await dialog.getByLabel("Header rows to skip").inputValue(), "1");
    await user.fill({ "Quoted newlines": false });
    await user.see("line 2", dialog.getByRole("alert"));
    await user.fill({
      "Quoted newlines": true,
      Schema: "code:STRING\nlabel:STRING",
      "Header rows to skip": "1",
      "Field delimiter": "Semicolon",
    });
    await user.see("label", dialog.getByRole("grid"));
    await user.assertAccessible();
    await user.submit("Create table");
    await user.tab("Preview");
    assert.deepEqual(await user.cells("Preview"), [
      ["501", "Two ↵ lines"],
      ["502", "Depot"],
    ]);
  });

  await t.test("previews a large file from its head, and loads all of it or none", async () => {
    await user.drop(page.locator(".studio"), { "late.csv": `n,text\n${'1,"a\nb"\n'.repeat(200_000)}x,c\n` });
    await user.see("judged on the first megabyte");
    await user.fill({ Schema: "n:INT64,text:STRING" });
    await user.press("Create table", dialog);
    await user.see(/line 400002.*'x'/, dialog);
    await user.submit("Create table", { Schema: "" });
    await user.see("200,001 rows ·");
  });

  await t.test("loads from the file store, and shows a nested schema with its sizes", async () => {
    await user.explore("Upload files");
    await user.choose("Choose files", { "visits.json": '{"id":1,"hits":[{"page":"/home"},{"page":"/"}]}\n' });
    await user.submit("Upload", { Folder: "gs://web" });
    await user.menu("Add", "Create table");
    await user.fill({ "Create table from": "File store (gs://)", "File address": "gs://web/visits.json" });
    await user.see("Detected JSON");
    await user.submit("Create table");
    await user.see(/hits\s*STRUCT\s*REPEATED\s*hits\.page\s*STRING/, panel("Schema"));
    await user.tab("Column sizes");
    await user.see(/hits\.page\s*STRING\s*10 B/);
    await user.assertAccessible();
    await user.tab("Details");
    await user.see(/Table ID\s*local\.main\.visits\s*Rows\s*1\s*Logical size\s*18 B/);
    await user.explore("web/visits.json");
    await user.see('{"id":1');
  });

  await t.test("folds date shards, and lists projects, views and routines", async () => {
    await user.tab("Query 1");
    await user.run(`CREATE SCHEMA \`other-project\`.logs;
      CREATE TABLE shop.day_20240101 AS SELECT 1 AS n; CREATE TABLE shop.day_20240102 AS SELECT 2 AS n;
      CREATE VIEW shop.names AS SELECT label FROM shop.stores; CREATE FUNCTION shop.twice(x INT64) AS (2 * x);`);
    assert.match(
      await tree.innerText(),
      /shop\s+day_ \(2\)\s+names\s+view\s+stores\s+2\s+twice\s+other-project\s+logs/,
    );
    await user.explore("twice");
    await user.see("2 * x");
    await user.explore("day_ (2)");
    await user.explore("day_20240102");
    await user.press("Query by wildcard");
    await user.press("Run");
    assert.deepEqual(await user.cells(), [["2"]]);
    await page.getByLabel("Search the explorer").fill("NAME");
    assert.deepEqual(await tree.locator(".clip").allInnerTexts(), ["local", "shop", "names"]);
    await user.explore("names");
    await user.press("Delete");
    await user.submit("Delete");
    await user.see("No name has this text");
    await page.getByLabel("Search the explorer").fill("");
  });

  await t.test("works by keyboard alone, from the tree to a cell", async () => {
    const keys = async (...names) => {
      for (const name of names) await page.keyboard.press(name, { delay: 20 });
    };
    const tabTo = async (locator) => {
      for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
        assert.ok(presses < 40, `Tab never reached ${locator}`);
        await keys("Tab");
      }
    };
    await page.reload();
    await tabTo(user.button("Add"));
    await keys("Enter", "ArrowDown", "Enter");
    await user.see("Dataset ID", dialog);
    await keys("Escape");
    await dialog.waitFor({ state: "detached" });
    await keys("Tab", "ArrowDown", "ArrowLeft", "ArrowDown", "ArrowRight", "ArrowDown", "Enter");
    await tabTo(page.getByRole("tab", { name: "Schema" }));
    await keys("ArrowRight", "ArrowRight");
    await user.see("Depot");
    await tabTo(user.button("Query"));
    await keys("Enter");
    await tabTo(user.editor());
    await keys("Control+Enter");
    await tabTo(page.getByRole("grid", { name: "Query results" }));
    await keys("ArrowDown", "ArrowRight", "Enter");
    assert.equal(await page.getByRole("group", { name: "Cell value" }).innerText(), "Two\nlines");
  });

  await t.test("the shell runs bq commands on the same database", async () => {
    await user.press("Shell");
    await user.drop(page.getByRole("log"), { "more.csv": "code,label\n503,Mill\n" });
    assert.match(
      await user.shell("bq load \\\n  --source_format=CSV shop.stores ./more.csv"),
      /Loaded 1 row into local:shop.stores/,
    );
    await user.see(/stores\s*3/, tree);
    assert.match(
      await user.shell("clear; bq query --format=csv \"SELECT label FROM `shop.stores` WHERE code > '502'\""),
      /label\nMill/,
    );
    assert.match(
      await user.shell("bq load shop.stores absent.csv; bq rm -f shop.stores"),
      /Drop the file on this pane/,
    );
    assert.match(
      String(await user.downloaded(() => user.shell("bq extract shop.stores stores.csv"))),
      /^code,label\n501/,
    );
    await user.shell(`bq query 'DELETE shop.stores WHERE TRUE'; bq cp shop.stores@${Date.now()} shop.earlier`);
    await user.see(/earlier\s*3/, tree);
    const [, jobId] = (await user.shell("clear; bq ls -j -n 1 --format=csv")).match(/^(\S+),QUERY,SUCCESS,/m);
    assert.match(await user.shell(`bq show -j ${jobId}`), /"query": "CREATE TABLE local.shop.earlier CLONE/);
    await user.shell("bq rm shop.day_20240101");
    await user.see("Remove table 'local:shop.day_20240101'? (y/N)");
    assert.match(await user.shell("y"), /Removed table/);
    await page.keyboard.press("ArrowUp");
    assert.equal(await page.getByLabel("Command", { exact: true }).inputValue(), "bq rm shop.day_20240101");
    await user.assertAccessible();
  });

  await t.test("markup in a cell, a column name, a file name or an error stays text", async () => {
    const markup = "<u class=markup>x</u>";
    const assertText = async (within) => {
      await user.see(markup, within);
      assert.equal(await page.locator(".markup").count(), 0);
    };
    await user.run(`SELECT '${markup}' AS \`${markup}\`, 1 AS n, ['${markup}'] AS list`);
    await assertText(page.getByRole("columnheader"));
    await page.getByRole("gridcell").last().click();
    await assertText(page.locator(".inspector"));
    for (const name of ["JSON", "Execution graph", "Chart"]) {
      await user.tab(name);
      assert.equal(await page.locator(".markup").count(), 0);
    }
    await user.see("<u class=markup>", page.locator(".chart"));
    await user.run(`SELECT ERROR('${markup}')`);
    await assertText(page.getByRole("alert"));
    await user.shell(`bq query "SELECT '${markup}'"`);
    await assertText(page.getByRole("log"));
    await user.menu("Add", "Upload to the file store");
    await user.drop(dialog.locator(".drop-zone"), { [markup]: markup });
    await assertText(dialog);
    await user.submit("Upload");
    await assertText(tree);
    await user.go("History");
    await assertText(page.getByRole("table"));
  });

  await t.test("the theme is chosen and remembered", async () => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await background();
    await user.menu("Theme", "Dark");
    await page.reload();
    await user.button("Theme").waitFor();
    assert.notEqual(await background(), light);
  });
});
