// A second, longer list of queries on the broad suite's tables, as a check on gains that suit only the first.

import { readFileSync } from "node:fs";
import { broad } from "./broad.mjs";

export function varied() {
  const text = readFileSync(new URL("varied.sql", import.meta.url), "utf8");
  const queries = Array.from(text.matchAll(/^(\w.*);\n(?:-- DuckDB: (.*);\n)?/gm), ([, sql, duckdb], at) => ({
    name: `${at + 1} ${sql.replace("SELECT ", "")}`.slice(0, 37),
    sql,
    duckdb,
  }));
  return { ...broad(), queries };
}
