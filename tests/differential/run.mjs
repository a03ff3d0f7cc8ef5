// node tests/differential/run.mjs FIRST_SEED ROUNDS: a long run of the comparison, 200 queries to a round.

import { startComparing } from "./compare.mjs";

const [first = 1, rounds = 1000] = process.argv.slice(2).map(Number);
const comparing = await startComparing();
for (let seed = first; seed < first + rounds; seed++) {
  for (const { problem, sql } of await comparing.round(seed, 200)) {
    console.log(`Seed ${seed}, ${problem}\n  ${sql}`);
    process.exitCode = 1;
  }
}
console.log(comparing.counts);
await comparing.close();
