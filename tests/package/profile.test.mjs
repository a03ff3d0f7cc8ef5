import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { open } from "../../dist/node.js";

let db;
const planOf = async (sql, options) => (await db.query(sql, { profile: true, ...options })).plan;
const operatorsOf = (operator) => [operator, ...operator.inputs.flatMap(operatorsOf)];
const named = (plan, name) => operatorsOf(plan.operators).find((operator) => operator.name === name);
const kinds = (plan) => plan.insights.map(({ kind }) => kind);
const stageNames = (plan) => plan.stages.map(({ name }) => name);

before(async () => {
  db = await open();
  await db.query(`
    CREATE TABLE visits PARTITION BY day AS
    SELECT id, DATE '2024-01-01' + DIV(id, 20000) AS day, IF(MOD(id, 2) = 0, 0, id) AS person, MOD(id, 50) AS shop,
      CONCAT('note ', CAST(id AS STRING)) AS note
    FROM UNNEST(GENERATE_ARRAY(0, 59999)) AS id;
    CREATE TABLE shops AS SELECT shop, MOD(shop, 5) AS region FROM UNNEST(GENERATE_ARRAY(0, 49)) AS shop`);
});
after(() => db.close());

test("a plan is cut into BigQuery's stages", async () => {
  const sql = "SELECT region, COUNT(*) AS n FROM visits JOIN shops USING (shop) GROUP BY region ORDER BY n LIMIT 3";
  const plan = await planOf(sql);
  assert.deepEqual(stageNames(plan), ["S00: Input", "S01: Join+", "S02: Aggregate", "S03: Output"]);
  const [shops, join, , output] = plan.stages;
  assert.deepEqual([shops.recordsRead, shops.recordsWritten, output.recordsWritten], [50, 50, 3]);
  assert.equal(join.recordsRead, 60000 + 50 * join.parallelInputs);
  assert.deepEqual(
    join.steps.map(({ kind }) => kind),
    ["READ", "READ", "AGGREGATE", "JOIN", "WRITE"],
  );
  assert.equal(join.steps[3].substeps[0], "INNER HASH JOIN EACH WITH ALL");
  assert.equal(shops.shuffleOutputBytes, 50 * 16);
  assert.ok(plan.totalSlotMs > 0 && join.computeMsMax >= join.computeMsAvg && plan.modelled.includes("waitRatioMax"));
  assert.deepEqual([plan.bytesSpilled, kinds(plan)], [0, []]);
  assert.ok(plan.rules.some(({ name }) => name === "top_n"));
});

test("a scan says what it read and skipped, and which SQL it came from", async () => {
  const sql = "SELECT '😀', SUM(shop) FROM visits WHERE day = '2024-01-02'";
  const { scan, span, rowsIn, rowsSkipped } = named(await planOf(sql), "Scan");
  assert.deepEqual([sql.slice(span.start, span.end), rowsIn, rowsSkipped], ["visits", 20000, 40000]);
  assert.deepEqual(
    scan.columns.filter(({ isRead }) => isRead).map(({ name }) => name),
    ["day", "shop"],
  );
  assert.deepEqual(
    scan.partitions.map(({ name, rowsRead }) => `${name} ${rowsRead}`),
    ["20240101 0", "20240102 20000", "20240103 0"],
  );
});

test("memory is charged to the operator that holds it", async () => {
  const plan = await planOf("SELECT id + 1 FROM visits ORDER BY note");
  assert.ok(named(plan, "Sort").peakMemoryBytes > 60000 * 8);
  assert.ok(named(plan, "Scan").peakMemoryBytes < 60000 * 2);
  assert.deepEqual(kinds(plan), ["singleSlot"]);
});

test("a hot key overloads one slot of a shuffled join", async () => {
  const plan = await planOf("SELECT MAX(b.note) FROM visits a JOIN visits b ON a.person = b.id");
  const skew = plan.insights.find(({ kind }) => kind === "skew");
  assert.equal(named(plan, "Inner join").distribution, "shuffle");
  assert.equal(skew.keys[0].key, "0");
  assert.ok(Math.abs(Math.max(...skew.keys[0].rows) - 30000) < 3000);
  assert.ok(plan.stages[skew.stage].computeMsMax > 3 * plan.stages[skew.stage].computeMsAvg);
  assert.deepEqual(kinds(await planOf("SELECT MAX(b.note) FROM visits a JOIN visits b USING (id)")), []);
});

test("an explosion names its worst keys", async () => {
  const few = "(SELECT * FROM visits WHERE id < 200)";
  const { insights } = await planOf(`SELECT MAX(a.id - b.id) FROM ${few} a JOIN ${few} b USING (person)`);
  assert.deepEqual([insights[0].kind, insights[0].keys], ["joinExplosion", [{ key: "0", rows: [100, 100] }]]);
});

test("a late filter and a slow expression are pointed out", async () => {
  const sql = "SELECT MAX(note) FROM visits JOIN shops USING (shop) WHERE id < 10";
  assert.deepEqual(kinds(await planOf(sql, { disabledRules: ["push_down_filters"] })), ["lateFilter"]);
  assert.deepEqual(kinds(await planOf(sql)), []);
  assert.deepEqual(kinds(await planOf("SELECT COUNT(SHA512(REPEAT(note, 20))) FROM visits")), ["slowExpression"]);
});

test("a stopped or failed query gives its plan so far", async () => {
  const runaway = "SELECT MAX(a.id - b.id) FROM visits a JOIN visits b USING (person)";
  const stop = new AbortController();
  const onProgress = ({ completed }) => completed > 60000 && setTimeout(() => stop.abort(), 200);
  const stopped = await planOf(runaway, { signal: stop.signal, onProgress }).catch((error) => error);
  assert.equal(stopped.reason, "stopped");
  assert.equal(stopped.plan.stages.at(-1).status, "CANCELLED");
  assert.equal(stopped.plan.insights.find(({ kind }) => kind === "skew").keys[0].key, "0");
  const failed = await planOf("SELECT SUM(1 / (id - 50000)) FROM visits").catch((error) => error);
  assert.deepEqual([failed.reason, named(failed.plan, "Scan").rowsOut], ["invalidQuery", 60000]);
});

test("slot memory fails what BigQuery would run on one slot", async () => {
  const options = { slotMemoryBytes: 100_000 };
  const exceeded = { reason: "resourcesExceeded", message: /^Resources exceeded during query execution.*% of limit/ };
  for (const sql of [
    "SELECT id FROM visits ORDER BY note",
    "SELECT NTILE(4) OVER (ORDER BY id) FROM visits",
    "SELECT ROW_NUMBER() OVER (PARTITION BY person ORDER BY id) FROM visits",
  ]) {
    await assert.rejects(db.query(sql, options), exceeded);
  }
  for (const [sql, rows] of [
    ["SELECT id FROM visits ORDER BY note LIMIT 10", 10],
    ["SELECT APPROX_QUANTILES(id, 4) FROM visits", 1],
    ["SELECT ARRAY_AGG(id ORDER BY id LIMIT 1) FROM visits GROUP BY person", 30001],
  ]) {
    assert.equal((await db.query(sql, options)).rowCount, rows);
  }
});
