// Names and text that go into SQL.

/** GoogleSQL's reserved words, which need backticks as names. */
export const RESERVED = new Set(
  `ALL AND ANY ARRAY AS ASC ASSERT_ROWS_MODIFIED AT BETWEEN BY CASE CAST COLLATE CONTAINS CREATE CROSS CUBE CURRENT
  DEFAULT DEFINE DESC DISTINCT ELSE END ENUM ESCAPE EXCEPT EXCLUDE EXISTS EXTRACT FALSE FETCH FOLLOWING FOR FROM FULL
  GROUP GROUPING GROUPS HASH HAVING IF IGNORE IN INNER INTERSECT INTERVAL INTO IS JOIN LATERAL LEFT LIKE LIMIT LOOKUP
  MERGE NATURAL NEW NO NOT NULL NULLS OF ON OR ORDER OUTER OVER PARTITION PRECEDING PROTO QUALIFY RANGE RECURSIVE
  RESPECT RIGHT ROLLUP ROWS SELECT SET SOME STRUCT TABLESAMPLE THEN TO TREAT TRUE UNBOUNDED UNION UNNEST USING WHEN
  WHERE WINDOW WITH WITHIN`.split(/\s+/),
);

const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r" };
const escaped = (text: string, special: RegExp): string =>
  text.replace(special, (character) => ESCAPES[character] ?? `\\${character}`);

export const quoteText = (text: string): string => `'${escaped(text, /['\\\n\r]/g)}'`;

const isPlain = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !RESERVED.has(name.toUpperCase());

/** A name or a dotted path, in backticks if it needs them. */
export const quoteName = (path: string): string =>
  path.split(".").every(isPlain) ? path : `\`${escaped(path, /[`\\\n\r]/g)}\``;

/** Whether it is an address in the file store. */
export const isUri = (name: string): boolean => /^(gs|s3):\/\//.test(name);

/** `OPTIONS (…)` from SQL expressions, or nothing if none is given. */
export function optionsClause(options: Record<string, string | false | undefined>): string {
  const given = Object.entries(options).filter(([, value]) => value);
  return given.length ? ` OPTIONS (${given.map(([name, value]) => `${name} = ${value}`).join(", ")})` : "";
}

/** A table's name for a file: `Sales 2024.csv.gz` gives `sales_2024`. */
export function tableNameFor(fileName: string): string {
  const stem = (fileName.split("/").at(-1) ?? "").replace(/(\.[a-z]\w*)?(\.gz)?$/i, "");
  const name = stem
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "")
    .toLowerCase();
  return /^\p{L}/u.test(name) && !RESERVED.has(name.toUpperCase()) ? name : `table_${name}`.replace(/_$/, "");
}
