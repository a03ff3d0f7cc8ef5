import assert from "node:assert/strict";
import { test } from "node:test";
import { startComparing } from "./compare.mjs";

test("random queries give the same rows under any rules and encoding, in parts, and in DuckDB", async (t) => {
  const comparing = await startComparing();
  t.after(() => comparing.close());
  for (let seed = 1; seed <= 20; seed++) assert.deepEqual(await comparing.round(seed, 100), []);
  const { queries, withRows, besideDuckDb } = comparing.counts;
  assert.ok(withRows > queries / 3 && besideDuckDb > queries / 2, "most queries have to test something");
});
