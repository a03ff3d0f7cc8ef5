// npm run bench [-- SUITE… --only PATTERN --runs N --alone --no-build]: times the package beside DuckDB-Wasm.

import { writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { run } from "../../scripts/shell.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "" },
    runs: { type: "string", default: "5" },
    alone: { type: "boolean" },
    "no-build": { type: "boolean" },
  },
});
if (!flags["no-build"]) run(process.execPath, ["scripts/build.mjs"]);

// Imported late, because they need npm packages that the build may have just installed.
const { startBrowser } = await import("./session.mjs");
const { SUITES } = await import("./suites/index.mjs");
const { Report } = await import("./report.mjs");

const endings = [];
const browser = await startBrowser({ after: (ending) => endings.push(ending) });
const report = new Report();
const settings = {
  browser,
  report,
  runs: Number(flags.runs),
  engines: flags.alone ? ["tabquery"] : ["tabquery", "duckdb"],
  isChosen: (name) => new RegExp(flags.only).test(name),
};
const machine = `Chromium ${browser.version}, ${cpus().length} cores of ${cpus()[0].model}`;
console.log(machine);
try {
  for (const name of positionals.length ? positionals : Object.keys(SUITES)) {
    if (!SUITES[name]) throw new Error(`There is no suite ${name}; there are ${Object.keys(SUITES).join(", ")}`);
    await SUITES[name](settings);
  }
} finally {
  for (const ending of endings) await ending();
}
writeFileSync("build/bench/results.json", JSON.stringify({ machine, suites: report.suites }));
process.exitCode = report.hasWrongAnswer ? 1 : 0;
