// Costs that must not grow with the size of the warehouse. DuckDB has no dry run, so Tabquery runs alone.

const DRY_RUN_LIMIT_MS = 50;
/** How much slower an INSERT into the large table may be before it counts as more than noise. */
const INSERT_ALLOWANCE = 1.5;

const SHARDS = `
  FOR shard IN (SELECT day FROM UNNEST(GENERATE_DATE_ARRAY('2021-01-01', '2023-09-27')) AS day) DO
    EXECUTE IMMEDIATE FORMAT("""
      CREATE TABLE visits_%s AS
      SELECT n AS id, STRUCT(CONCAT('c', MOD(n, 7)) AS country, 'x' AS city) AS place, [STRUCT(n AS ms)] AS hits
      FROM UNNEST(GENERATE_ARRAY(1, 100)) AS n""", FORMAT_DATE('%Y%m%d', shard.day));
  END FOR`;

const rows = (table, thousands) => `
  CREATE TABLE ${table} AS
  SELECT a * 1000 + b AS id, CONCAT('sku', MOD(b, 50)) AS sku, b / 4 AS price, DATE '2024-01-01' + b AS day
  FROM UNNEST(GENERATE_ARRAY(1, ${thousands})) AS a, UNNEST(GENERATE_ARRAY(1, 1000)) AS b`;

/** Runs in the page: the median time of each statement, which take turns. */
async function medians({ statements, options, runs, repeats }) {
  const times = statements.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [at, sql] of statements.entries()) {
      const start = performance.now();
      for (let repeat = 0; repeat < repeats; repeat++) await window.bench.engines.tabquery.db.query(sql, options);
      times[at].push((performance.now() - start) / repeats);
    }
  }
  return times.map((all) => all.toSorted((a, b) => a - b)[Math.floor(runs / 2)]);
}

export function warehouse({ browser, report, runs }) {
  return browser.withPage(async (call, page) => {
    await call("open", ["tabquery"]);
    for (const sql of [SHARDS, rows("small", 1), rows("large", 6000)]) await call("run", { sql });
    report.start("The warehouse");

    const scan = "SELECT place.country, SUM(hit.ms) FROM `visits_*`, UNNEST(hits) AS hit GROUP BY 1";
    const [dryRun] = await page.evaluate(medians, { statements: [scan], options: { dryRun: true }, runs, repeats: 1 });
    const tooSlow = dryRun >= DRY_RUN_LIMIT_MS && "it took longer";
    report.add("dry run over 1,000 shards", { tabquery: dryRun, checks: [[`under ${DRY_RUN_LIMIT_MS} ms`, tooSlow]] });

    const statements = ["small", "large"].map((table) => `INSERT ${table} VALUES (0, 'new', 1.5, '2024-01-31')`);
    const [small, large] = await page.evaluate(medians, { statements, runs, repeats: 200 });
    report.add("one-row INSERT, 1,000 rows", { tabquery: small });
    const grows = large > small * INSERT_ALLOWANCE && `${(large / small).toFixed(1)} times as slow`;
    report.add("one-row INSERT, 6 million rows", { tabquery: large, checks: [["the small table", grows]] });
  });
}
