import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import { test } from "node:test";
import { database, valuesOf } from "../support/database.mjs";
import { FAMILIES } from "./families.mjs";
import { cases } from "./fuzz.mjs";

for (const [name, { quickCases = 1000 }] of Object.entries(FAMILIES)) {
  test(`damaged input is loaded or refused: ${name}`, async () => {
    for await (const { number, failure } of cases(name, 0)) {
      assert.equal(failure, undefined, `case ${number}: ${failure?.message}`);
      if (number === quickCases) break;
    }
  });
}

test("files that make a library panic are refused, however often, and no table is lost", async (t) => {
  const db = await database(t);
  await db.query("CREATE TABLE kept AS SELECT 1 AS a");
  for (const name of await readdir("tests/fixtures/damaged")) {
    const bytes = await readFile(`tests/fixtures/damaged/${name}`);
    for (let round = 0; round < 200; round++)
      await assert.rejects(db.load("t", bytes), { reason: "invalid", message: /not valid (Parquet|Arrow)/ }, name);
  }
  assert.deepEqual(await valuesOf(db, "SELECT * FROM kept"), [[1]]);
});
