// SQL at and past the limits of docs/limits.md.

const list = (count, item, separator = ", ") => Array.from({ length: count }, (_, at) => item(at)).join(separator);
const nest = (count, before, inside, after) => before.repeat(count) + inside + after.repeat(count);
const numbers = (count, name = "x") => `UNNEST(GENERATE_ARRAY(1, ${count})) ${name}`;
const ctes = (count, first, step) =>
  `WITH t0 AS (${first}), ${list(count, (at) => `t${at + 1} AS (${step.replaceAll("$", `t${at}`)})`)} SELECT * FROM t${count}`;

/** The table that the cases read. */
export const SETUP = "CREATE SCHEMA d; CREATE TABLE one AS SELECT 1 AS x, 'a' AS s";

/**
 * Each makes a query of some size, whose first value is that size. It has to work at `works`, and to be refused at
 * `refused`. Between the two is the largest size that works, which needs the most stack.
 */
export const DEEP = {
  parentheses: { works: 250, refused: 100_000, sql: (n) => `SELECT ${nest(n, "(", n, ")")}` },
  "nested calls": { works: 250, sql: (n) => `SELECT ${nest(n, "IF(x = 0, 0, ", `x * ${n}`, ")")} FROM one` },
  "a chain of +": { works: 1000, sql: (n) => `SELECT ${list(n, () => "x", " + ")} FROM one` },
  "a chain of ||": { works: 1000, sql: (n) => `SELECT LENGTH(${list(n, () => "s", " || ")}) FROM one` },
  "chains within calls": {
    works: 3,
    sql: (n) => `SELECT ${nest(n, "ABS(", "0", ` + x${" + 0".repeat(95)})`)} FROM one`,
  },
  "a chain of aggregates": { works: 1000, sql: (n) => `SELECT ${list(n, (at) => `COUNT(x + ${at})`, " + ")} FROM one` },
  "subqueries in FROM": { works: 200, sql: (n) => nest(n, "SELECT MAX(x) + 1 AS x FROM (", "SELECT 0 AS x", ")") },
  "nested correlated subqueries": {
    works: 40,
    sql: (n) =>
      `SELECT ${nest(n, "(SELECT MAX(x) FROM one WHERE x <= y AND x <= ", "y", ")")} * ${n} FROM UNNEST([1]) y`,
  },
  "correlated subqueries side by side": {
    works: 45,
    sql: (n) => `SELECT ${list(n, (at) => `(SELECT MIN(y) FROM UNNEST([${n}, ${n + at}]) y WHERE y > x)`)} FROM one`,
  },
  EXISTS: {
    works: 80,
    sql: (n) =>
      `SELECT ${n} FROM one o WHERE ${list(n, (at) => `EXISTS(SELECT 1 FROM one WHERE x = o.x AND x > -${at})`, " AND ")}`,
  },
  joins: {
    works: 400,
    sql: (n) => `SELECT ${n} * t0.x FROM one t0 ${list(n, (at) => `LEFT JOIN one u${at} ON u${at}.x = t0.x`, " ")}`,
  },
  EXCEPT: { works: 400, sql: (n) => list(n, (at) => `SELECT ${n + at}`, " EXCEPT DISTINCT ") },
  windows: { works: 400, sql: (n) => `SELECT ${list(n, (at) => `SUM(${n}) OVER (ORDER BY x + ${at})`)} FROM one` },
  "chained CTEs": { works: 100, sql: (n) => ctes(n, "SELECT 0 AS x", "SELECT MAX(x) + 1 AS x FROM $") },
  "CTEs that double": { works: 80, sql: (n) => ctes(n, "SELECT 0 AS x", "SELECT MAX(a.x) + 1 AS x FROM $ a, $ b") },
  "a deep expression under a deep plan": {
    works: 40,
    sql: (n) => ctes(n, `SELECT ${nest(200, "ABS(", "x - 1", ")")} AS x FROM one`, "SELECT MAX(x) + 1 AS x FROM $"),
  },
  "a deep plan in deep blocks": {
    works: 250,
    sql: (n) => nest(100, "BEGIN ", `${list(n, (at) => `SELECT ${n + at}`, " EXCEPT DISTINCT ")};`, " END;"),
  },
  "deep dynamic SQL in deep blocks": {
    works: 150,
    sql: (n) => nest(100, "BEGIN ", `EXECUTE IMMEDIATE 'SELECT ${nest(n, "IF(FALSE, 0, ", n, ")")}';`, " END;"),
  },
  "a deep view under deep subqueries": {
    works: 100,
    sql: (n) => `CREATE OR REPLACE VIEW deep AS SELECT ${nest(n, "IF(FALSE, 0, ", n, ")")} AS x;
      ${nest(n, "SELECT * FROM (", "FROM deep", ")")}`,
  },
};

const COLUMNS = list(1000, (at) => `x + ${at} AS c${at}`);

/** Each query, and its first value. */
export const LARGE = {
  "50,000 terms of OR": [`SELECT ${list(50_000, (at) => `x = ${at}`, " OR ")} FROM one`, true],
  "50,000 branches of CASE": [
    `SELECT CASE ${list(50_000, (at) => `WHEN x = ${50_000 - at} THEN ${at}`, " ")} END FROM one`,
    49_999,
  ],
  "an IN list of 50,000": [`SELECT COUNTIF(x IN (${list(50_000, (at) => 2 * at)})) FROM ${numbers(1000)}`, 500],
  "10,000 branches of UNION ALL": [
    `SELECT COUNT(*) FROM (${list(10_000, (at) => `SELECT ${at}`, " UNION ALL ")})`,
    10_000,
  ],
  "10,000 rows of VALUES": [
    `CREATE TEMP TABLE t (a INT64, b STRING); INSERT t VALUES ${list(10_000, (at) => `(${at}, 'b')`)}; SELECT MAX(a) FROM t`,
    9999,
  ],
  "50,000 terms of AND": [`SELECT x FROM one WHERE ${list(50_000, (at) => `x != -${at}`, " AND ")}`, 1],
  "200 tables joined by computed keys": [
    `SELECT COUNT(*) FROM ${list(200, (at) => `one t${at}`)} WHERE ${list(199, (at) => `t${at}.x + 0 = t${at + 1}.x`, " AND ")}`,
    1,
  ],
  "50 calls with a branch in each": [
    "CREATE PROCEDURE d.down(n INT64) BEGIN IF n > 1 THEN CALL d.down(n - 1); ELSE SELECT n; END IF; END; CALL d.down(50)",
    1,
  ],
  "1,000 columns": [
    `CREATE TEMP TABLE t AS SELECT ${COLUMNS} FROM one; SELECT c999 FROM (SELECT DISTINCT * FROM t)`,
    1000,
  ],
  "1,000 columns by name": [
    `CREATE TEMP TABLE t AS SELECT ${COLUMNS} FROM one;
     SELECT SUM(C999) FROM t JOIN t u USING (${list(1000, (at) => `c${at}`)}) WHERE ${list(1000, (at) => `t.C${at} > ${at}`, " AND ")}`,
    1000,
  ],
  "12 MB through each encoding": [
    `SELECT LOGICAL_AND(b = FROM_HEX(TO_HEX(b)) AND b = FROM_BASE64(TO_BASE64(b)) AND b = FROM_BASE32(TO_BASE32(b)))
     FROM (SELECT STRING_AGG(REPEAT(CAST(FORMAT('%03d', x) AS BYTES), 333333)) AS b FROM ${numbers(12)})`,
    true,
  ],
};

const MEMORY = /allotted memory/;
const CROSS = `FROM ${numbers(1e5)}, ${numbers(1e5, "y")}`;
const SHARED_ARRAYS = `SELECT GENERATE_ARRAY(1, 1000000) AS a FROM ${numbers(1e5)}`;

/** Each query, and what its refusal says. */
export const REFUSED = {
  "5 MB of text": [`SELECT '${"a".repeat(5e6)}'`, /maximum query length/],
  "10,001 columns": [`SELECT ${list(10_001, (at) => at)}`, /10000 columns/],
  "nested structs": [`SELECT ${nest(101, "STRUCT(", "1", ")")}`, /100 levels/],
  "nested JSON": ["DECLARE j DEFAULT JSON '1'; LOOP SET j = JSON_ARRAY(j); END LOOP", /nesting of 500/],
  "a view of itself": [
    "CREATE VIEW v AS SELECT 1 AS a; CREATE OR REPLACE VIEW v AS FROM v; FROM v",
    /refers to itself/,
  ],
  "a function of itself": [
    "CREATE FUNCTION d.f() AS (1); CREATE OR REPLACE FUNCTION d.f() AS (d.f()); SELECT d.f()",
    /refers to itself/,
  ],
  "a procedure that calls itself": ["CREATE PROCEDURE d.p() BEGIN CALL d.p(); END; CALL d.p()", /50 calls deep/],
  "endless recursion": ["WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT n + 1 FROM r) FROM r", /iterations: 500/],
  "recursion that triples": [
    "WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT x FROM r, UNNEST([1, 2, 3]) x) FROM r",
    MEMORY,
  ],
  REPEAT: ["SELECT REPEAT('ab', 1000000000000)", /1MB/],
  GENERATE_ARRAY: ["SELECT GENERATE_ARRAY(1, 1e12)", MEMORY],
  REPLACE: ["SELECT REPLACE(REPEAT('a', 1000000), 'a', REPEAT('b', 1000000))", MEMORY],
  "a string that doubles": ["DECLARE s DEFAULT 'a'; LOOP SET s = s || s; END LOOP", MEMORY],
  "an array that doubles": ["DECLARE a DEFAULT [1]; LOOP SET a = a || a; END LOOP", MEMORY],
  "hexadecimal digits that double": ["DECLARE b DEFAULT b'a'; LOOP SET b = CAST(TO_HEX(b) AS BYTES); END LOOP", MEMORY],
  "one large array in every row of a result": [SHARED_ARRAYS, MEMORY],
  "one large array in every row of a table": [`CREATE TABLE t AS ${SHARED_ARRAYS}`, MEMORY],
  "a cross join's rows": [`SELECT * ${CROSS}`, MEMORY],
  "a cross join's table": [`CREATE TABLE t AS SELECT RAND() AS r ${CROSS}`, MEMORY],
  "its sort": [`SELECT x ${CROSS} ORDER BY x * y`, MEMORY],
  "its groups": [`SELECT COUNT(*) ${CROSS} GROUP BY x / y`, MEMORY],
  "its distinct values": [`SELECT COUNT(DISTINCT x / y) ${CROSS}`, MEMORY],
  "its window": [`SELECT RANK() OVER (ORDER BY x * y) ${CROSS}`, MEMORY],
  "its hash join": [
    `SELECT COUNT(*) FROM (SELECT x / y AS k ${CROSS}) JOIN (SELECT y / x AS k ${CROSS}) USING (k)`,
    MEMORY,
  ],
  ARRAY_AGG: [`SELECT ARRAY_AGG(x) ${CROSS}`, MEMORY],
  STRING_AGG: [`SELECT STRING_AGG(REPEAT('a', 1000)) ${CROSS}`, MEMORY],
  "a running STRING_AGG": [`SELECT STRING_AGG('abc') OVER (ORDER BY x) FROM ${numbers(1e5)}`, MEMORY],
};
