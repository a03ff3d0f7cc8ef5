// A small lab of an instructor's own, and the moves that a learner makes in any lab.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

export const CLASSROOM = pathToFileURL(resolve("dist/tabquery-classroom.html")).href;

/** The folders of the built-in labs. */
export const LABS = readdirSync("labs").filter((name) => !name.endsWith(".sql"));

export const block = (marks, content) => `\n\`\`\`${marks}\n${content}\n\`\`\`\n`;

export const PREDICTION = "predict: { ask: Which?, options: [This, That], answer: 1 }";

export const TOTALS = "SELECT fruit, SUM(kilos) AS kilos FROM harvest GROUP BY fruit ORDER BY kilos DESC";

/** The files of a lab whose steps are `steps`. */
export const orchard = (steps) => ({
  "lab.md": `---\nid: orchard\ntitle: The orchard\nsummary: Weigh fruit.\n---\n${steps}`,
  "setup.sql": `
    LOAD DATA INTO trees FROM FILES (format = 'CSV', uris = ['gs://orchard/trees.csv']);
    CREATE TABLE harvest AS SELECT fruit, pick(fruit, n, 100, 1) AS kilos FROM trees, UNNEST(numbers(50)) AS n;`,
  "trees.csv": "fruit,planted\napple,2001\npear,2010\n",
});

export const step = (title, { start = "", solution, wrong, rules = "rows: {}", prose = "Do it." }) =>
  `\n## ${title}\n${prose}\n${block("sql start", start)}${block("sql solution", solution)}${wrong ? block("sql wrong", wrong) : ""}${block("yaml step", `${PREDICTION}\n${rules}`)}`;

/** Runs `tabquery lab …`. */
export async function labCommand(...words) {
  const child = spawn(process.execPath, ["dist/cli.js", "lab", ...words]);
  const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { out, err, code };
}

/** Closes a tab as a learner would, staying for as long as the browser warns of unsaved work. */
export async function closeWhenSaved(page) {
  const close = () => page.close({ runBeforeUnload: true });
  page.on("dialog", (warning) => warning.dismiss().then(close));
  await Promise.all([page.waitForEvent("close"), close()]);
}

export function learnerOf(user) {
  const { page } = user;
  const choose = (kind, option) =>
    page
      .getByRole("group", { name: kind })
      .getByRole("radio")
      .nth(option - 1)
      .check();
  const learner = {
    ...user,
    predict: (option = 1) => choose("Predict, before you run", option),
    answer: (option) => choose("Answer, after you run", option),

    async open(title) {
      await page.getByRole("link", { name: title }).click();
      await page.getByRole("navigation", { name: "Steps" }).waitFor({ timeout: 60_000 });
    },

    /** Gives what the checks say. */
    async check() {
      await user.press("Check my progress");
      await page.evaluate(() => new Promise(requestAnimationFrame));
      return page.getByRole("list", { name: "Checks" }).innerText({ timeout: 60_000 });
    },

    /** Predicts, does `work`, and must then pass. */
    async pass(work) {
      await learner.predict();
      await work();
      const findings = await learner.check();
      if (!(await page.getByRole("region", { name: "Lesson" }).count())) throw new Error(findings);
      await page
        .getByRole("button", { name: "Next" })
        .or(page.getByRole("link", { name: "Finish" }))
        .click();
    },
  };
  return learner;
}
