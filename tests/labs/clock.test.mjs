// The steps that are done in forms and on the lab's clock, which a journal must also bring back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole } from "../support/console.mjs";
import { learnerOf } from "../support/labs.mjs";

test("a dashboard, a schedule and time travel work by clicking, and outlast a reload", async (t) => {
  const user = learnerOf(await openConsole(t, { view: "labs" }));
  const { page } = user;
  const goTo = (number) => page.getByRole("button", { name: `Step ${number}:` }).click();
  async function wait(label, time) {
    await user.press(label);
    await user.see(`Lab clock ${time}`);
  }
  async function runSolution() {
    while (!(await user.button("Solution").count())) await page.getByRole("button", { name: /^Hint/ }).click();
    await user.press("Solution");
    await user.run(await page.getByRole("region", { name: "Solution" }).locator("pre").innerText());
  }

  await user.open("Watch your ingestion");
  await goTo(2);
  await user.pass(async () => {
    await wait("Let a day pass", "2024-03-02");
    await runSolution();
  });
  await user.pass(async () => {
    await user.press("Dashboards");
    await user.press("New dashboard");
    await user.fill({ Name: "Freshness" });
    await page.keyboard.press("Enter");
    await user.button("Add tile").first().click();
    await user.write("SELECT * FROM monitoring.freshness", "SQL of the tile");
    await user.press("Add formatting rule");
    await user.fill({ Title: "Tables", When: "hours_since_update", Value: "12" });
    await user.dialog.locator("[type=submit]").click();
    await user.dialog.waitFor({ state: "detached" });
    assert.deepEqual(await page.getByRole("group", { name: "Clock" }).getByRole("button").allInnerTexts(), [
      "+1 hour",
      "+1 day",
      "+7 days",
    ]);
  });
  await user.pass(async () => {
    await user.press("Schedule");
    await user.submit("Save", {
      Name: "History",
      Schedule: "every day 09:00",
      "Destination table": "monitoring.history",
    });
    await wait("Let two days pass", "2024-03-04");
  });
  await wait("Go to 31 March", "2024-03-31");

  await goTo(9);
  await user.predict();
  assert.match(await user.check(), /The orders against the feed's receipts: The values differ/);
  await page.reload();
  await user.see("Lab clock 2024-03-31");
  await user.pass(runSolution);
  await user.see("4 of 9 steps");
});
