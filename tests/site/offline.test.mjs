// The hosted site without a network, its updates, and browsers that lack something.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { launch, serve } from "../support/browser.mjs";
import { openConsole, userOf } from "../support/console.mjs";
import { CLASSROOM, learnerOf } from "../support/labs.mjs";

test("the site works offline after one visit, and takes a new version without losing progress", async (t) => {
  const pages = {};
  const stops = [];
  t.after(() => stops[0]());
  const address = `${await serve({ after: (stop) => stops.push(stop) }, "dist", { pages })}/site/`;
  const user = learnerOf(await openConsole(t, { address, view: "start" }));
  const { page } = user;
  await user.open("Start lab 1");
  await user.pass(() => user.run("CREATE SCHEMA liquor_sales"));
  await page.evaluate(() => navigator.serviceWorker.ready);
  assert.equal(await page.getByText("A new version").count(), 0);

  const [worker, home] = await Promise.all(
    ["service-worker.js", "index.html"].map((name) => readFile(`dist/site/${name}`, "utf8")),
  );
  pages["/site/service-worker.js"] = worker.replace(/"[\w+/]{43}="/, '"next"');
  pages["/site/index.html"] = home.replace("<html", '<html data-version="next"');
  await page.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await user.see("A new version of Tabquery is ready");
  await page.reload();
  assert.equal(await page.locator("html").getAttribute("data-version"), null);
  await user.press("Reload to use it");
  await page.locator("html[data-version=next]").waitFor();

  stops[0]();
  await page.reload();
  await user.see("Step 2 of 9");
  await user.button("Step 1: Create a dataset, passed").waitFor();
  await user.run("CREATE TEMP FUNCTION f() RETURNS STRING LANGUAGE js AS 'return `offline`'; SELECT f()");
  assert.deepEqual(await user.cells(), [["offline"]]);
  assert.equal((await page.evaluate(() => caches.keys())).length, 1);
});

test("a browser that lacks something is told what", async (t) => {
  const page = await (await launch(t)).newPage();
  await page.addInitScript(() => delete window.WebAssembly);
  await page.goto(CLASSROOM);
  assert.match(await page.getByRole("alert").innerText(), /lacks WebAssembly with SIMD\. Use Chrome/);
});

test("with storage blocked, labs run in memory and say so", async (t) => {
  const page = await (await launch(t)).newPage();
  await page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied for this document.", "SecurityError");
    };
    for (const name of ["localStorage", "indexedDB"]) Object.defineProperty(window, name, { get });
  });
  await page.goto(CLASSROOM);
  const user = learnerOf(userOf(page));
  await user.open("Start lab 1");
  await user.see("Labs run in memory");
  await user.pass(() => user.run("CREATE SCHEMA liquor_sales"));
  await user.go("All labs");
  await user.see("1 of 9 steps");
});
