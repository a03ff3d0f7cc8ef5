// An instructor's own lab: what the checks accept and refuse, and what `tabquery lab` says about it.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { openConsole } from "../support/console.mjs";
import { folder } from "../support/database.mjs";
import { CLASSROOM, labCommand, learnerOf, orchard, step, TOTALS } from "../support/labs.mjs";

async function saved(t, files) {
  const path = await folder(t);
  for (const [name, content] of Object.entries(files)) await writeFile(join(path, name), content);
  return path;
}

const pairs = (rows) => `SELECT * FROM UNNEST(ARRAY<STRUCT<name STRING, n FLOAT64>>[${rows}])`;
const RIGHT = pairs("('a', 3), ('b', 2), ('c', 2)");

test("rows are judged by outcome", async (t) => {
  const ordered = "rows: { orderedBy: [n] }";
  const cases = [
    ["columns swapped and renamed", `SELECT n AS x, name AS y FROM (${RIGHT})`, "rows: {}", true],
    ["another order", pairs("('c', 2), ('a', 3), ('b', 2)"), "rows: {}", true],
    ["whole numbers", `SELECT name, CAST(n AS INT64) FROM (${RIGHT})`, "rows: {}", true],
    ["ties swapped", pairs("('a', 3), ('c', 2), ('b', 2)"), ordered, true],
    [
      "another tie for last place",
      pairs("('a', 3), ('b', 2), ('z', 2)"),
      "rows: { orderedBy: [n], limited: true }",
      true,
    ],
    ["near enough", pairs("('a', 3.02), ('b', 2), ('c', 1.99)"), "rows: { tolerance: 0.01 }", true],
    ["not near enough", pairs("('a', 3.04), ('b', 2), ('c', 2)"), "rows: { tolerance: 0.01 }", false],
    ["out of order", pairs("('b', 2), ('a', 3), ('c', 2)"), ordered, false],
    ["values on other rows", pairs("('a', 2), ('b', 3), ('c', 2)"), "rows: {}", false],
    ["a row twice", pairs("('a', 3), ('b', 2), ('b', 2)"), "rows: {}", false],
    ["a NULL", pairs("('a', 3), ('b', 2), ('c', NULL)"), "rows: {}", false],
    ["numbers as text", `SELECT name, CAST(n AS STRING) AS n FROM (${RIGHT})`, "rows: {}", false],
    ["a write hidden by a quote", `SELECT "'"; DROP TABLE trees; SELECT "'"; ${RIGHT}`, "rows: {}", false],
  ];
  const steps = cases.map(([title, start, rules]) => step(title, { start, solution: RIGHT, rules }));
  const { out } = await labCommand("check", await saved(t, orchard(steps.join(""))));
  // A starting query that is accepted shows as a fault of the lab.
  for (const [title, , , isAccepted] of cases)
    assert.match(out, new RegExp(isAccepted ? `FAIL  ${title} .*\n +The step passes before` : `ok    ${title} `));
});

test("check names each kind of fault", async (t) => {
  const steps = [
    step("Lenient", { solution: TOTALS, wrong: TOTALS }),
    step("Boastful", { start: "SELECT * FROM harvest", solution: TOTALS, rules: "rows: {}\nsaves: { bytes: 2 }" }),
    step("Fixed", { solution: "SELECT COUNT(*) FROM trees" }),
    step("Broken", { solution: "SELECT nothing FROM harvest" }),
  ];
  const { out, err, code } = await labCommand("check", await saved(t, orchard(steps.join(""))));
  assert.match(out, /The wrong answer passes.*claims to save bytes 2-fold.*Unrecognized name: nothing/s);
  assert.deepEqual(out.match(/\w+(?= \(.*pasted rows would pass)/g), ["Fixed"]);
  assert.deepEqual([err, code], ["Error: 3 steps failed\n", 1]);

  for (const [files, message] of [
    [{ "setup.sql": "" }, /needs a file named lab.md/],
    [orchard(step("Typo", { solution: TOTALS, rules: "row: {}" })), /step "Typo".*"row"/],
    [orchard(step("Idle", { solution: TOTALS, rules: "" })), /step "Idle" checks nothing/],
    [{ ...orchard(step("One", { solution: TOTALS })), "setup.sql": "SELEC" }, /data could not be made: Syntax error/],
  ])
    assert.match((await labCommand("check", await saved(t, files))).err, message);
});

test("a dropped folder opens as a lab, or the page says what to drop instead", async (t) => {
  const lab = await saved(t, orchard(step("Weigh", { solution: TOTALS })));
  const hosted = learnerOf(await openConsole(t, { view: "labs/_instructors" }));
  await hosted.dropFolder(hosted.page.getByText("Drop its files"), lab);
  await hosted.open("The orchard");
  await hosted.see("harvest", hosted.page.getByRole("tree"));

  const offline = await openConsole(t, { address: CLASSROOM, view: "labs/_instructors" });
  await offline.dropFolder(offline.page.getByText("Drop its files"), lab);
  await offline.see("Open it, and drop its files.");
});

test("bake writes a classroom file with the lab and its data, however lab.md was saved", async (t) => {
  const files = orchard(step("Weigh", { solution: TOTALS, prose: "Mind </script> tags." }));
  const lab = await saved(t, { ...files, "lab.md": `\ufeff${files["lab.md"].replaceAll("\n", "\r\n")}` });
  const output = join(await folder(t), "class.html");
  assert.equal((await labCommand("bake", lab, "--output", output)).code, 0);
  assert.match((await labCommand("bake", lab, "--output", output)).err, /exists/);

  const learner = learnerOf(await openConsole(t, { address: pathToFileURL(output).href, view: "labs", offline: true }));
  await learner.open("The orchard");
  await learner.see("Mind </script> tags.");
  await learner.pass(() => learner.run(TOTALS));
  await learner.see("1 of 1 step");
});
