import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { openAsBlob } from "node:fs";
import { cp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { open } from "tabquery";
import { database, folder, valuesOf } from "../support/database.mjs";
import { assertFilled, fill } from "../support/stored.mjs";

const node = (script) => ["--input-type=module", "--eval", `import { open } from "tabquery"; ${script}`];

test("tables, views, routines and files are there after reopening", async (t) => {
  const storage = await folder(t);
  const first = await open({ storage });
  await fill(first);
  await first.close();
  await assertFilled(await database(t, { storage }));
});

test("a database stored by version 1 still opens, from its folder and from its file", async (t) => {
  const storage = await folder(t);
  await cp("tests/fixtures/version-1", storage, { recursive: true });
  await assertFilled(await database(t, { storage }));
  const db = await database(t);
  await db.restore(await openAsBlob("tests/fixtures/version-1.tabquery"));
  await assertFilled(db);
});

test("a saved file replaces a stored database, whole or not at all", async (t) => {
  const source = await database(t);
  await fill(source);
  const saved = await source.save();
  const storage = await folder(t);
  const db = await open({ storage });
  await db.query("CREATE TABLE old AS SELECT 1 AS a");
  await assert.rejects(db.restore(saved.slice(0, saved.size - 1)), /damaged/);
  assert.deepEqual(await valuesOf(db, "SELECT * FROM old"), [[1]]);
  await db.restore(saved);
  await db.close();
  const reopened = await database(t, { storage });
  await assertFilled(reopened);
  await assert.rejects(reopened.query("SELECT * FROM old"), { reason: "notFound" });
});

test("a second opener is refused, in this process and in another", async (t) => {
  const storage = await folder(t);
  await database(t, { storage });
  await assert.rejects(open({ storage }), { reason: "resourceInUse" });
  const other = spawnSync(process.execPath, node(`await open({ storage: ${JSON.stringify(storage)} })`), {
    encoding: "utf8",
  });
  assert.match(other.stderr, /resourceInUse/);
});

test("a damaged database, or a folder of other files, is refused and left as it is", async (t) => {
  const storage = await folder(t);
  await writeFile(join(storage, "thesis.txt"), "");
  await assert.rejects(open({ storage }), /holds other files/);
  await cp("tests/fixtures/version-1", storage, { recursive: true });
  const manifest = (await readFile(join(storage, "manifest"))).subarray(0, -1);
  await writeFile(join(storage, "manifest"), manifest);
  await assert.rejects(open({ storage }), { reason: "invalid", message: /damaged/ });
  assert.deepEqual(await readFile(join(storage, "manifest")), manifest);
  assert.deepEqual(await readdir(join(storage, "blobs")), await readdir("tests/fixtures/version-1/blobs"));
});

test("a process killed while it commits leaves the state before or after", async (t) => {
  const storage = await folder(t);
  // The writer kills itself just before its n-th change to the disk, for each n until a commit gets through.
  const writer = (changes) => `
    import fs from "node:fs/promises";
    import { syncBuiltinESMExports } from "node:module";
    const db = await open({ storage: ${JSON.stringify(storage)} });
    let left = ${changes};
    for (const name of ["writeFile", "rename", "open", "rm"]) {
      const real = fs[name];
      fs[name] = (...args) => (left-- === 0 && process.kill(process.pid, "SIGKILL"), real(...args));
    }
    syncBuiltinESMExports();
    await db.query("CREATE OR REPLACE TABLE a AS SELECT ${changes} AS n; CREATE OR REPLACE TABLE b AS SELECT ${changes} AS n");`;
  const setUp = await open({ storage });
  await setUp.query("CREATE TABLE a AS SELECT -1 AS n; CREATE TABLE b AS SELECT -1 AS n");
  await setUp.close();

  const outcomes = new Set();
  for (let changes = 0, before = -1; !outcomes.has("finished"); changes++) {
    const [, signal] = await once(spawn(process.execPath, node(writer(changes)), { stdio: "inherit" }), "exit");
    const db = await open({ storage });
    const [[a, b]] = await valuesOf(db, "SELECT a.n, b.n FROM a, b");
    await db.close();
    assert.ok(a === b && (a === changes || (signal && a === before)), `${a} and ${b} after ${changes} changes`);
    outcomes.add(signal ? (a === changes ? "after" : "before") : "finished");
    before = a;
  }
  assert.deepEqual([...outcomes], ["before", "after", "finished"]);
});

test("a full disk is an error that leaves the last commit whole", { skip: process.platform === "win32" }, async (t) => {
  const storage = await folder(t);
  const script = `
    process.on("SIGXFSZ", () => {});
    const db = await open({ storage: ${JSON.stringify(storage)} });
    await db.query("CREATE TABLE t AS SELECT 0.5 AS x");
    await db.query("INSERT t SELECT RAND() FROM UNNEST(GENERATE_ARRAY(1, 50000))").catch((error) => console.log(error.reason));
    await db.query("INSERT t VALUES (1.5)");`;
  const limited = spawnSync("sh", ["-c", 'ulimit -f 100 && exec "$@"', "sh", process.execPath, ...node(script)], {
    encoding: "utf8",
  });
  assert.equal(limited.stdout, "resourcesExceeded\n", limited.stderr);
  assert.deepEqual(await valuesOf(await database(t, { storage }), "SELECT x FROM t ORDER BY x"), [[0.5], [1.5]]);
});
