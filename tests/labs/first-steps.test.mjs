// Lab 1 as a newcomer meets it, from the front page of a small laptop.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole } from "../support/console.mjs";
import { closeWhenSaved, learnerOf } from "../support/labs.mjs";

/** At 200 words a minute, 2 seconds a click and 3 keys a second, these come to 44 seconds. */
const BUDGET = { words: 100, clicks: 5, keys: 12 };

/** Runs in the page. Holds up every write of progress, as a slow disk would, until `window.isDiskFree`. */
async function holdUpWrites() {
  const { result: database } = await new Promise((resolve) => {
    indexedDB.open("tabquery-console-labs").onsuccess = ({ target }) => resolve(target);
  });
  const store = database.transaction("labs", "readwrite").objectStore("labs");
  const spin = () => window.isDiskFree || store.count().addEventListener("success", spin);
  spin();
}

test("a newcomer in lab 1", async (t) => {
  const user = learnerOf(await openConsole(t, { view: "start", viewport: { width: 1366, height: 650 } }));
  const { page } = user;

  await t.test("passes a first step with little to read, click or type, and no scrolling", async () => {
    const spent = { words: 0, clicks: 0, keys: 0 };
    async function read(...parts) {
      for (const part of parts) spent.words += (await part.innerText()).match(/\S+/g).length;
    }
    async function click(target, options) {
      const { y, height } = await target.boundingBox();
      assert.ok(y >= 0 && y + height <= 650, `${target} is out of view`);
      await target.click(options);
      spent.clicks++;
    }
    const card = page.locator(".way").first();
    await read(page.getByRole("heading", { level: 1 }), card);
    await click(card.getByRole("link", { name: "Start lab 1" }));
    await read(page.getByRole("article"), user.editor());
    await click(page.getByRole("radio").first());
    await click(user.editor().getByText("my_dataset"), { clickCount: 2, position: { x: 140, y: 8 } });
    await page.keyboard.type("liquor_sales");
    spent.keys += "liquor_sales".length;
    await click(user.button("Run"));
    await click(user.button("Check my progress"));
    await user.see("Step passed");
    t.diagnostic(JSON.stringify(spent));
    for (const [name, most] of Object.entries(BUDGET)) assert.ok(spent[name] <= most, `${spent[name]} ${name}`);
  });

  await t.test("can read and copy from the guide while a form is open", async () => {
    await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
    await user.press("Next");
    await user.menu("Add", "Create table");
    const [guide, form] = [await page.getByRole("article").boundingBox(), await user.dialog.boundingBox()];
    assert.ok(guide.x + guide.width < form.x && form.x + form.width < 1366);
    await user.press("Copy");
    await user.see("Copied");
    await user.dialog.getByLabel("Schema").press("Control+v");
    assert.match(await user.dialog.getByLabel("Schema").inputValue(), /^date:STRING,.*total:FLOAT64$/);
    await user.assertAccessible();
    await page.keyboard.press("Escape");
    await user.dialog.waitFor({ state: "detached" });
  });

  await t.test("is warned before leaving with progress that is not yet stored", async () => {
    await page.evaluate(holdUpWrites);
    await user.press("Next");
    const [warning] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
    await warning.dismiss();
    await page.evaluate(() => Object.assign(window, { isDiskFree: true }).isDiskFree);
    await closeWhenSaved(page);
    const again = await page.context().newPage();
    await again.goto(`${user.home}#/labs/load-sales`);
    await again.getByText("Step 3 of 9").waitFor();
  });
});
