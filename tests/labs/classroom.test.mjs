// The classroom file, from file:// and with no network.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { chromium } from "playwright-core";
import puppeteer from "puppeteer-core";
import { findFirefox } from "../../scripts/toolchain.mjs";
import { LAUNCH } from "../support/browser.mjs";
import { LAPTOP, openConsole, userOf } from "../support/console.mjs";
import { folder } from "../support/database.mjs";
import { CLASSROOM, closeWhenSaved, LABS, learnerOf } from "../support/labs.mjs";

const ALL_SOLUTIONS_MS = 600_000;

const solutionsOf = (lab) =>
  [...readFileSync(`labs/${lab}/lab.md`, "utf8").matchAll(/^```\w+ solution\n(.*?)\n```/gms)].map(([, text]) => text);

test("labs 1 and 2 can be finished by clicking and typing, and are found again after a restart", async (t) => {
  let context;
  t.after(() => context.close());
  const profile = await folder(t);
  async function restart() {
    if (context) await closeWhenSaved(context.pages().at(-1)).then(() => context.close());
    context = await chromium.launchPersistentContext(profile, { ...LAUNCH, viewport: LAPTOP, offline: true });
    const page = await context.newPage();
    await page.goto(CLASSROOM);
    return learnerOf(userOf(page));
  }
  let user = await restart();
  const first = solutionsOf("1-load-sales");
  async function loadByDialog(name, command) {
    await user.menu("Add", "Create table");
    await user.submit("Create table", {
      "Create table from": "store",
      "File address": `gs://iowa/${name}.csv`,
      Dataset: "liquor_sales",
      "Table name": name,
      Schema: command.split(" ").at(-1),
      "Header rows to skip": "1",
      "Quoted newlines": true,
    });
  }
  await user.open("Start lab 1");
  await user.pass(async () => {
    await user.menu("Add", "Create dataset");
    await user.submit("Create dataset", { "Dataset ID": "liquor_sales" });
  });
  await user.pass(() => loadByDialog("sales", first[1]));
  await user.pass(() => loadByDialog("store", first[2]));
  for (const commands of first.slice(3, 6)) await user.pass(() => user.shell(commands));

  // The tables that were loaded so far must come back too, or the join would fail.
  user = await restart();
  await user.go("Labs");
  await user.see("6 of 9 steps");
  await user.open("Load sales data");
  await user.pass(async () => {
    await user.press("Settings");
    await user.submit("Save", { "Destination table": "liquor_sales.county_sales" });
    await user.run(first[6].replace(/.*\n/, ""));
  });
  await user.pass(() => user.run(first[7]));
  await user.pass(() => loadByDialog("iowa_sales_denorm", first[8]));

  await user.open("Relational, denormalized, nested");
  for (const [at, sql] of solutionsOf("2-three-schemas").entries()) {
    await user.pass(async () => {
      await user.run(sql);
      if (at === 1 || at === 3) await user.answer(2);
    });
  }

  user = await restart();
  await user.go("Labs");
  await user.see("9 of 9 steps");
  assert.equal(await user.page.getByText("9 of 9 steps").count(), 2);
  await user.go("Query");
  await user.run("SELECT schema_name FROM INFORMATION_SCHEMA.SCHEMATA");
  assert.deepEqual(await user.cells(), [["main"]]);
  await context.close();
});

/** Runs in the page. */
const linesOfTrial = () => [...document.querySelectorAll(".lab-trial p")].map((line) => line.textContent);

const LAST_LINE = `.lab-trial p:nth-child(${LABS.length})`;

function assertAllPassed(t, lines) {
  assert.equal(lines.length, LABS.length);
  for (const line of lines) {
    t.diagnostic(line);
    assert.match(line, /: \d+ solutions passed in/);
  }
}

test("every lab's solutions pass in Chromium", async (t) => {
  const user = await openConsole(t, { address: CLASSROOM, view: "labs/_instructors", offline: true });
  await user.press("Play every solution");
  await user.page.locator(LAST_LINE).waitFor({ timeout: ALL_SOLUTIONS_MS });
  assertAllPassed(t, await user.page.evaluate(linesOfTrial));
});

test("every lab's solutions pass in Firefox", async (t) => {
  const options = { browser: "firefox", executablePath: findFirefox(), protocolTimeout: ALL_SOLUTIONS_MS };
  const browser = await puppeteer.launch(options);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(`${CLASSROOM}#/labs/_instructors`);
  await (await page.waitForSelector("::-p-text(Play every solution)")).click();
  await page.waitForSelector(LAST_LINE, { timeout: ALL_SOLUTIONS_MS });
  assertAllPassed(t, await page.evaluate(linesOfTrial));
});
