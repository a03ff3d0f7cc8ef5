// The advisor on TPC-H: no query may look like a runaway join, and a long one has to be advised quickly.

const FALSE_ALARMS = ["joinExplosion", "crossJoin"];
const LONG_LINES = 200;

/** TPC-H's queries as the WITH queries of one, until it is long enough. */
function longQuery(queries) {
  const parts = [];
  const lines = () => parts.join("\n").split("\n").length;
  for (const { name, sql } of queries) {
    if (lines() < LONG_LINES) parts.push(`${name} AS (${sql.trim().replace(/\n\s*\n/g, "\n")}\n)`);
  }
  const counts = parts.map((part) => `(SELECT ARRAY_AGG(t) FROM ${part.split(" ")[0]} AS t)`);
  return `WITH ${parts.join(",\n")}\nSELECT ${counts.join(", ")}`;
}

export async function measureAdvice({ report, runs, isChosen }, call, queries) {
  report.start("Advice on TPC-H, scale factor 0.1");
  for (const { name, sql } of [...queries, { name: `${LONG_LINES} lines`, sql: longQuery(queries) }]) {
    if (!isChosen(name)) continue;
    const { rules, ...times } = await call("advise", { sql, runs });
    const alarms = rules.filter((rule) => FALSE_ALARMS.includes(rule));
    report.add(name, { ...times, checks: [["sound joins", alarms.join()]] });
  }
}
