// Dashboards, scheduled queries and the clock.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openConsole } from "../support/console.mjs";

test("dashboards and schedules", async (t) => {
  const user = await openConsole(t, { view: "schedules" });
  const { page, dialog } = user;
  const tile = (name) => page.getByRole("region", { name, exact: true });
  const runs = page.getByRole("group", { name: "Runs" }).locator("tbody tr");
  await user.press("Set");
  await user.submit("Set", { "Time (UTC)": "2030-01-10T08:00", "Keep it stopped there": true });
  await user.go("Query");
  await user.run("CREATE SCHEMA feeds; CREATE TABLE feeds.stale AS SELECT 1 AS n");

  await t.test("a query is scheduled, follows the clock, and is backfilled", async () => {
    await user.write("SELECT @run_date AS day, EXTRACT(DAY FROM @run_date) AS n");
    await user.press("Schedule");
    await user.fill({ Name: "Daily feed", Schedule: "0 6 * * *", "Destination table": "feeds.daily" });
    await user.press("Save", dialog);
    await dialog.getByRole("alert").waitFor();
    await user.assertAccessible();
    await user.submit("Save", { Schedule: "every day 06:00" });
    await user.see("2030-01-11 06:00 UTC");
    await user.see("It has not run yet");
    await user.press("+1 day");
    await user.see(/Succeeded\s*2030-01-11 06:00 UTC\s*feeds.daily\s*1/, runs);
    await user.press("Backfill");
    await user.submit("Run backfill", { "From (UTC)": "2030-01-08T00:00", "Up to, not including": "2030-01-11T00:00" });
    await runs.nth(3).waitFor();
    assert.equal(await runs.count(), 4);
    await user.assertAccessible();
    await user.menu("More actions", "Pause");
    await user.see("Paused");
    await user.menu("More actions", "Resume");
  });

  await t.test("one click monitors a dataset: late tables turn red, and growth is charted", async () => {
    await user.go("Query");
    await user.explore("feeds");
    await user.press("Monitor");
    const late = tile("Freshness").locator("tr[data-tone=bad]");
    await late.getByRole("img", { name: "hours_since_update > 12" }).waitFor();
    assert.match(await late.innerText(), /^stale\s.*\s24$/s);
    await user.press("+7 days");
    await user.see("12", tile("Rows"));
    await user.see(/daily\s*stale/, tile("Rows over time"));
    await tile("Rows over time").locator("[aria-label=dot] > *").nth(15).waitFor();
    await user.assertAccessible();
    await user.press("SLA: 12 h");
    await user.submit("Save", { "SLA in hours": "200" });
    await user.see("0", tile("Tables past the 200-hour SLA").locator(".big-number"));
    assert.equal(await late.count(), 0);
  });

  await t.test("a dashboard is built by hand, with conditional formatting", async () => {
    await user.menu("Dashboard actions", "New dashboard");
    await user.submit("Save", { Name: "By hand" });
    await user.press("Add tile");
    await user.write("DROP TABLE feeds.stale", "SQL of the tile");
    await user.see("Only a SELECT can run here");
    await user.fill({ Title: "Days", Source: "feeds.daily", "Show as": "Bar chart" });
    await dialog.locator(".chart rect").first().waitFor();
    await user.press("Add formatting rule");
    await user.fill({ Is: "≥", Value: "17" });
    await user.assertAccessible();
    await user.submit("Save tile");
    await tile("Days").locator("rect[fill*=bad]").nth(1).waitFor();
    assert.equal(await tile("Days").locator("rect[fill*=bad]").count(), 2);
  });

  await t.test("dashboards, schedules and the clock travel in a downloaded database", async () => {
    const saved = await user.downloaded(() => user.menu("Database", "Download the database"));
    await user.menu("Dashboard actions", "Delete");
    await user.submit("Delete");
    await user.press("Reset");
    await user.see("Real time");
    await user.press("Database");
    const [chooser] = await Promise.all([
      page.waitForEvent("filechooser"),
      page.getByRole("menuitem", { name: "Open a" }).click(),
    ]);
    await chooser.setFiles({ name: "database.tabquery", mimeType: "", buffer: saved });
    await user.submit("Replace");
    await page.reload();
    await tile("Days").locator(".chart rect").first().waitFor();
    await user.see("2030-01-18 08:00 UTC");
    await user.go("Schedules");
    await user.see("Daily feed");
  });
});
