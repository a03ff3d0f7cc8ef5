// node tests/fuzz/run.mjs FAMILY [SECONDS OF CPU] [FIRST CASE] [MORE VALID FILES…]
//
// Prints the first case of each kind of failure, and keeps its input in build/fuzz/.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { cases } from "./fuzz.mjs";

const [family, seconds = 600, first = 0, ...files] = process.argv.slice(2);
const secondsUsed = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const kinds = new Set();
let [count, failures] = [0, 0];

mkdirSync("build/fuzz", { recursive: true });
for await (const { number, input, failure } of cases(
  family,
  Number(first),
  files.map((file) => readFileSync(file)),
)) {
  count++;
  if (failure) {
    failures++;
    const kind = failure.message.match(/panicked at \S+/)?.[0] ?? failure.message.replace(/\d+/g, "");
    if (!kinds.has(kind)) {
      console.log(`Case ${number}: ${failure.message}\n`);
      if (input instanceof Uint8Array) writeFileSync(`build/fuzz/${family}-${number}`, input);
    }
    kinds.add(kind);
  }
  if (secondsUsed() > seconds) break;
}
console.log(`${family}: ${count} cases in ${secondsUsed().toFixed(0)} s, ${failures} failures of ${kinds.size} kinds`);
process.exitCode = failures ? 1 : 0;
