// The player, learners, submissions and grading, on a small lab that is opened in the site.

import assert from "node:assert/strict";
import { test } from "node:test";
import { strToU8, zipSync } from "fflate";
import { openConsole } from "../support/console.mjs";
import { ENDLESS } from "../support/database.mjs";
import { learnerOf, orchard, step, TOTALS } from "../support/labs.mjs";

const MARKUP = `<img src="/picture.png" onerror="document.title = 'ran'"> <script>document.title = 'ran'</script>

![a picture](/picture.png) [a script](javascript:document.title='ran') <iframe src="/frame.html"></iframe>`;
const STORE = "CREATE TABLE apples AS SELECT * FROM harvest WHERE fruit = 'apple'";
const FILES = orchard(
  step("Weigh", {
    solution: TOTALS,
    prose: MARKUP,
    rules: "rows: { orderedBy: [kilos] }\nhints: [Group them., '<b>Sum</b> them.']",
  }) +
    step("Store", {
      solution: STORE,
      rules: `state: [{ what: Apples, sql: SELECT * FROM apples, equals: "SELECT * FROM harvest WHERE fruit = 'apple'" }]`,
    }),
);

test("an instructor's lab, from opening it to grading it", async (t) => {
  const user = learnerOf(await openConsole(t, { view: "labs/_instructors" }));
  const { page } = user;
  const zone = page.getByText("Drop its files");
  let submission;

  await t.test("it opens from its files or from a zip, and a fault is named", async () => {
    await user.drop(zone, { "lab.md": "# Notes" });
    await user.see("lab.md must begin with its id");
    await user.drop(zone, FILES);
    await user.press("Remove The orchard");
    const entries = Object.entries(FILES).map(([name, text]) => [`orchard/${name}`, strToU8(text)]);
    const zip = zipSync({ ...Object.fromEntries(entries), "__MACOSX/orchard/._lab.md": strToU8("") });
    await user.choose("Choose files", { "orchard.zip": zip }, page.getByRole("region", { name: "Open your own lab" }));
    await user.go("The orchard");
    await page.reload();
    await user.see("Step 1 of 2");
  });

  await t.test("its Markdown stays text", async () => {
    const guide = page.getByRole("article");
    await user.see("<script>document.title", guide);
    assert.equal(await guide.locator("img, script, iframe, a").count(), 0);
    assert.equal(await page.title(), "Labs · Tabquery");
  });

  await t.test("a check needs a prediction, says what differs, and refuses pasted values", async () => {
    await user.press("Check my progress");
    await user.see("Choose a prediction first");
    await user.predict();
    await user.run("SELECT fruit, COUNT(*) AS kilos FROM harvest GROUP BY 1");
    assert.match(await user.check(), /expected \("apple", \d+\) and found \("apple", 50\)/);
    await user.run(TOTALS);
    await user.see("pear", page.getByRole("grid"));
    await user.write((await user.cells()).map(([fruit, kilos]) => `SELECT '${fruit}', ${kilos}`).join(" UNION ALL "));
    assert.match(await user.check(), /not on a second set/);
  });

  await t.test("hints come one at a time, and then the solution", async () => {
    assert.equal(await user.button("Solution").count(), 0);
    await user.press("Hint 1 of 2");
    await user.press("Hint 2 of 2");
    await user.see("<b>Sum</b> them.");
    await user.press("Solution");
    await user.press("Put it in the editor");
    assert.match(await user.check(), /also holds on a second set/);
    await user.assertAccessible();
    await user.press("Next");
  });

  await t.test("more data keeps the work", async () => {
    await user.run(STORE);
    await user.menu("Lab options", "4 times the data");
    await user.see("200", page.getByRole("tree"));
    await user.pass(async () => {});
    await user.see("2 of 2 steps");
    await user.assertAccessible();
  });

  await t.test("each learner has their own progress, and a submission resumes it", async () => {
    submission = await user.downloaded(async () => {
      await user.press("Export my work");
      await user.submit("Save", { Name: "=First" });
    });
    await user.menu("=First", "New learner");
    await user.submit("Save", { Name: "Second" });
    await user.see("2 steps · 30 min");
    await user.menu("Second", "=First");
    await user.open("The orchard");
    await user.run("DELETE harvest WHERE TRUE");
    assert.match(await user.check(), /local.main.harvest, which was changed/);
    await user.menu("Lab options", "Reset the lab");
    await user.submit("Reset");
    await user.see("Step 1 of 2");
    await user.go("All labs");
    await user.see("2 steps · 30 min");
    await user.choose("Resume from a file", { "work.json": submission });
    await user.submit("Replace");
    await user.see("2 of 2 steps");
  });

  await t.test("grading replays each file, and a runaway fails alone", async () => {
    const edited = (learner, sql) => {
      const copy = JSON.parse(submission);
      copy.labs.orchard.journal[0].answer.sql = sql;
      return JSON.stringify({ ...copy, learner });
    };
    await user.go("For instructors");
    await user.drop(page.getByText("Drop submissions here"), {
      "runaway.json": edited("Runaway", ENDLESS),
      "forged.json": edited("Forger", "SELECT 1, 2"),
      "notes.txt": "Not a submission",
      "honest.json": submission.toString(),
    });
    await page.getByRole("cell", { name: "honest.json" }).waitFor({ timeout: 60_000 });
    await user.assertAccessible();
    assert.deepEqual((await user.downloaded(() => user.press("Download as CSV"))).toString().trim().split("\n"), [
      "Learner,Lab,Passed,Steps,Predictions right,Hints opened,Solutions opened,File,Remarks",
      "Runaway,The orchard,1,2,2,2,1,runaway.json,Weigh: The query was still running after 15 seconds.",
      'Forger,The orchard,1,2,2,2,1,forged.json,"Weigh: Expected 2 rows, and found 1."',
      ",,,,,,,notes.txt,notes.txt is not a Tabquery submission",
      "'=First,The orchard,2,2,2,2,1,honest.json,",
    ]);
  });
});
