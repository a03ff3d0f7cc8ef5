// Feeds damaged input to the built engine. It runs as WebAssembly, where a failed allocation is a trap as a panic is.

import { open } from "tabquery";
import { FAMILIES, unlessRefused } from "./families.mjs";
import { pick, randomOf } from "./mutate.mjs";

const LONGEST_CASE_MS = 20_000;

/** Yields each case's number and input, with its `failure` if it has one. A number always gives the same case. */
export async function* cases(name, first, moreSeeds = []) {
  const { seeds, damage, use } = FAMILIES[name];
  const start = () => open({ memoryLimitBytes: 256 << 20 });
  let db = await start();
  try {
    const valid = [...(await seeds(db)), ...moreSeeds];
    for (let number = first; ; number++) {
      const random = randomOf(number);
      const input = damage(random, pick(random, valid));
      let timer;
      const hang = new Promise((resolve) => {
        timer = setTimeout(() => resolve(new Error("It does not end")), LONGEST_CASE_MS);
      });
      const outcome = use(db, input, random).then(() => {}, unlessRefused);
      const failure = await Promise.race([outcome.catch((error) => error), hang]);
      clearTimeout(timer);
      // Every version of a table is kept for time travel, so a database is not used for long.
      if (failure || number % 5000 === 4999) {
        await db.close();
        db = await start();
      }
      yield { number, input, failure };
    }
  } finally {
    await db.close();
  }
}
