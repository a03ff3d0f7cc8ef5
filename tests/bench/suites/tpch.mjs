// TPC-H's 22 queries with the specification's validation parameters, on FLOAT64 prices.

import { existsSync, readFileSync } from "node:fs";
import { run } from "../../../scripts/shell.mjs";

const TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"];

const PARAMETERS = (scale) => [
  [90],
  [15, "BRASS", "EUROPE"],
  ["BUILDING", "1995-03-15"],
  ["1993-07-01"],
  ["ASIA", "1994-01-01"],
  ["1994-01-01", 0.06, 24],
  ["FRANCE", "GERMANY"],
  ["BRAZIL", "AMERICA", "ECONOMY ANODIZED STEEL"],
  ["green"],
  ["1993-10-01"],
  ["GERMANY", 0.0001 / scale],
  ["MAIL", "SHIP", "1994-01-01"],
  ["special", "requests"],
  ["1995-09-01"],
  ["1996-01-01"],
  ["Brand#45", "MEDIUM POLISHED", 49, 14, 23, 45, 19, 3, 36, 9],
  ["Brand#23", "MED BOX"],
  [300],
  ["Brand#12", "Brand#23", "Brand#34", 1, 10, 20],
  ["forest", "1994-01-01", "CANADA"],
  ["SAUDI ARABIA"],
  [13, 31, 23, 29, 30, 18, 17],
];

const LIMITS = { 2: 100, 3: 10, 10: 20, 18: 100, 21: 100 };

/** From the templates' standard SQL to a text that both engines run. */
const REWRITES = [
  [/interval '(\d+)' (day|month|year)( \(3\))?/g, "interval $1 $2"],
  [/0\.06 - 0\.01 and 0\.06 \+ 0\.01/, "0.05 and 0.07"],
  [/substring\((\w+) from 1 for 2\)/g, "substr($1, 1, 2)"],
  [/count\(o_orderkey\)(.*as c_orders) \(c_custkey, c_count\)/s, "count(o_orderkey) as c_count$1"],
  [
    /create view revenue:s \([^)]*\) as\s+select\s+l_suppkey,\s+(sum.*)([^;]*);([^;]*);[\s\S]*/,
    "with revenue as (select l_suppkey as supplier_no, $1 as total_revenue $2) $3",
  ],
  [/revenue:s/g, "revenue"],
  [/;\s*$/, ""],
];

function typeOf(column) {
  if (/(key|size|availqty|linenumber|shippriority)$/.test(column)) return "INT64";
  if (/(price|acctbal|cost|quantity|discount|tax)$/.test(column)) return "FLOAT64";
  return column.endsWith("date") ? "DATE" : "STRING";
}

function referenceRows(folder, number) {
  const lines = readFileSync(`${folder}/q${number}.answer`, "utf8").trim().split("\n");
  return lines.slice(1).map((line) => line.split("|").map((cell) => cell.trim()));
}

export async function tpch(scale) {
  const folder = `build/bench/tpch-${scale}`;
  if (!existsSync(`${folder}/q22.answer`)) {
    run("cargo", ["run", "--package", "tpch-data", "--profile", "profiling", "--", `${scale}`, folder]);
  }
  const queries = PARAMETERS(scale).map((parameters, index) => {
    const number = index + 1;
    const filled = readFileSync(`${folder}/q${number}.sql`, "utf8").replace(/:(\d+)/g, (_, at) => parameters[at - 1]);
    const sql = REWRITES.reduce((text, [from, to]) => text.replace(from, to), filled);
    // The generator's copy of the answer to Q11 lacks the last two digits of each key.
    const reference = scale === 1 ? { rows: referenceRows(folder, number), keyUnit: number === 11 && 100 } : undefined;
    return { name: `Q${number}`, sql: LIMITS[number] ? `${sql} limit ${LIMITS[number]}` : sql, reference };
  });
  return { tables: TABLES.map((name) => ({ name, path: `${folder}/${name}.csv`, typeOf })), queries };
}
