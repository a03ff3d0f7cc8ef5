// Each speed-up that a lab claims, from its starting query to its solution, and how soon each lab is ready.

import { readdirSync, readFileSync } from "node:fs";
import { build } from "esbuild";
import { LABS } from "../../support/labs.mjs";

/** A lab has to be ready in 15 seconds on a processor four times as slow. A page cannot slow its workers. */
const READY_MS = 15_000 / 4;

const PLAYER = `
  export { open } from "tabquery";
  export { readLab } from "./web/labs/format.ts";
  export { rehearse } from "./web/labs/rehearsal.ts";
  export { LabSession } from "./web/labs/session.ts";`;

/** Runs in the page. */
async function play({ texts, runs }) {
  const { open, readLab, rehearse, LabSession } = window.player;
  const lab = readLab(Object.fromEntries(texts.map(([name, text]) => [name, new TextEncoder().encode(text)])));
  const start = performance.now();
  const session = await LabSession.start(open, lab);
  const readyMs = performance.now() - start;
  await session.close();
  const claims = [];
  for await (const { step, faults, before, after } of rehearse(open, lab, { skipsFailures: true, runs })) {
    if (step.saves.time || faults.length)
      claims.push({ title: step.title, claim: step.saves.time, faults, before, after });
  }
  return { readyMs, claims };
}

export async function labs({ browser, report, runs, isChosen }) {
  const { outputFiles } = await build({
    stdin: { contents: PLAYER, resolveDir: "." },
    bundle: true,
    alias: { tabquery: "./dist/index.js" },
    globalName: "window.player",
    loader: { ".sql": "text" },
    write: false,
  });
  report.start("The labs");
  for (const name of LABS.filter(isChosen)) {
    const texts = readdirSync(`labs/${name}`).map((file) => [file, readFileSync(`labs/${name}/${file}`, "utf8")]);
    await browser.withPage(async (_, page) => {
      await page.addScriptTag({ content: outputFiles[0].text });
      const { readyMs, claims } = await page.evaluate(play, { texts, runs });
      report.add(`${name}: ready`, {
        tabquery: readyMs,
        checks: [[`under ${READY_MS} ms`, readyMs > READY_MS && "it took longer"]],
      });
      for (const { title, claim, faults, before, after } of claims) {
        const ratio = before?.time / after?.time;
        const fault = faults.join(" ") || (!(ratio >= claim) && "it gained less");
        report.note(`  ${title}`.slice(0, 37), `${ratio.toFixed(1)}x`, [`at least ${claim}x`, fault]);
      }
    });
  }
}
