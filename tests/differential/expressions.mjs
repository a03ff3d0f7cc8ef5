// Random expressions. Where the dialects differ, the text holds both spellings as ⟦GoogleSQL¦DuckDB⟧.

export const SCALARS = ["INT64", "INT64", "INT64", "FLOAT64", "NUMERIC", "STRING", "STRING", "DATE", "BOOL"];

export const inGoogleSql = (text) => text.replace(/⟦([^¦]*)¦[^⟧]*⟧/g, "$1");
export const inDuckDb = (text) => text.replace(/⟦[^¦]*¦([^⟧]*)⟧/g, "$1");

const DUCKDB_TYPES = { INT64: "BIGINT", FLOAT64: "DOUBLE", NUMERIC: "DECIMAL(18, 2)", STRING: "VARCHAR" };
export const cast = (value, type) => `CAST(${value} AS ⟦${type}¦${DUCKDB_TYPES[type] ?? type}⟧)`;
const int = (value) => `⟦¦CAST(⟧${value}⟦¦ AS BIGINT)⟧`;

const LITERALS = {
  INT64: [0, 1, 2, 3, 5, "(-1)", 100, 256, 3000].map(int),
  FLOAT64: ["0.0", "1.0", "2.5", "0.25", "(-1.5)"].map((value) => `⟦¦CAST(⟧${value}⟦¦ AS DOUBLE)⟧`),
  NUMERIC: ["'0'", "'1'", "'2.5'", "'3.17'"].map((value) => cast(value, "NUMERIC")),
  STRING: ["''", "'a'", "'ab'", "'b'", "'é'", "'abcdefgh'"],
  DATE: ["DATE '2023-12-31'", "DATE '2024-01-01'", "DATE '2024-02-29'"],
  BOOL: ["TRUE", "FALSE"],
};
const COMPARISONS = ["=", "=", "!=", "<", "<=", ">", ">="];

/** `scope.columns` are pairs of text and type. `scope.subquery`, if there, makes a subquery of a kind and a type. */
export function expression(random, scope, type, depth) {
  const { pick, oneOf, chance, several } = random;
  const of = (wanted = type) => expression(random, scope, wanted, depth - 1 - random.below(2));
  const literal = (wanted = type) => (chance(0.05) ? cast("NULL", wanted) : pick(LITERALS[wanted]));
  const columns = scope.columns.filter((column) => column.type === type);
  if (depth <= 0) return columns.length && chance(0.85) ? pick(columns).text : literal();
  const other = pick(SCALARS);
  const not = () => (chance(0.3) ? "NOT " : "");
  const own = {
    INT64: [
      () => `(${of()} ${pick(["+", "-", "*"])} ${of()})`,
      () => `MOD(${of()}, ${pick([2, 3, 7])})`,
      () => `⟦DIV¦divide⟧(${of()}, ${chance(0.8) ? `NULLIF(${of()}, 0)` : of()})`,
      () => `ABS(${of()})`,
      () => `LENGTH(${of("STRING")})`,
      () => `EXTRACT(${pick(["YEAR", "MONTH", "DAY"])} FROM ${of("DATE")})`,
      () => `STRPOS(${of("STRING")}, ${of("STRING")})`,
    ],
    FLOAT64: [
      () => `(${of()} ${pick(["+", "-"])} ${of()})`,
      () => `FLOOR(${of()})`,
      () => cast(`MOD(${of("INT64")}, 1000)`, type),
    ],
    NUMERIC: [() => cast(`${of()} ${pick(["+", "-"])} ${of()}`, type), () => `ABS(${of()})`],
    STRING: [
      () => `(${of()} || ${of()})`,
      () => `${pick(["UPPER", "LOWER", "TRIM", "REVERSE"])}(${of()})`,
      () => `SUBSTR(${of()}, ${1 + random.below(3)}, ${random.below(9)})`,
      () => `REPLACE(${of()}, 'a', ${of()})`,
      () => cast(of(pick(["INT64", "DATE"])), type),
    ],
    DATE: [() => `(${of()} + ${random.below(40)})`, () => `LAST_DAY(${of()})`],
    BOOL: [
      ...[0, 0, 0].map(() => () => `(${expression(random, scope, other, 0)} ${pick(COMPARISONS)} ${literal(other)})`),
      ...[0, 0].map(() => () => `(${of(other)} ${pick(COMPARISONS)} ${of(other)})`),
      ...["AND", "AND", "OR", "OR"].map((word) => () => `(${of()} ${word} ${of()})`),
      () => `(NOT ${of()})`,
      () => `(${of(other)} IS ${not()}NULL)`,
      () => `(${of(other)} IS ${not()}DISTINCT FROM ${of(other)})`,
      () => `(${of(other)} ${not()}BETWEEN ${literal(other)} AND ${of(other)})`,
      () => `(${of(other)} ${not()}IN (${several(4, () => (chance(0.9) ? literal(other) : of(other))).join(", ")}))`,
      () => `(${of("STRING")} ${not()}LIKE '${pick(["a%", "%b", "%a%", "_", "%a%b%", "a_%", "%", "ab"])}')`,
      scope.subquery && (() => `(${not()}EXISTS ${scope.subquery("rows", other)})`),
      scope.subquery && (() => `(${of(other)} ${not()}IN ${scope.subquery("rows", other)})`),
    ],
  };
  if (chance(0.75)) return oneOf(...own[type]);
  return oneOf(
    () => `IF(${of("BOOL")}, ${of()}, ${of()})`,
    () =>
      `CASE ${several(3, () => `WHEN ${of("BOOL")} THEN ${of()}`).join(" ")}${chance(0.6) ? ` ELSE ${of()}` : ""} END`,
    () => `COALESCE(${of()}, ${of()})`,
    () => `NULLIF(${of()}, ${of()})`,
    scope.subquery && (() => scope.subquery("value", type)),
  );
}

/** A call that does not depend on the order of its rows. `over` makes it a window function. */
export function aggregate(random, scope, type, over = "") {
  const of = (wanted) => expression(random, { columns: scope.columns }, wanted, random.below(2));
  const distinct = !over && random.chance(0.25) ? "DISTINCT " : "";
  const call = random.oneOf(
    type !== "BOOL" && (() => `${random.pick(["MIN", "MAX"])}(${of(type)})`),
    type === "BOOL" && (() => `${random.pick(["⟦LOGICAL_AND¦bool_and⟧", "⟦LOGICAL_OR¦bool_or⟧"])}(${of(type)})`),
    ["INT64", "FLOAT64", "NUMERIC"].includes(type) && (() => `SUM(${distinct}${of(type)})`),
    type === "INT64" && (() => "COUNT(*)"),
    type === "INT64" && (() => `COUNT(${distinct}${of(random.pick(SCALARS))})`),
  );
  return type === "INT64" ? int(call + over) : call + over;
}
