import type { Database, QueryOptions } from "tabquery";

/** Comments, and quoted text of every kind. A raw string ends where a plain one would. */
const NOT_CODE = /(?:--|#)[^\n\r]*|\/\*.*?\*\/|("""|'''|["'`])(?:\\.|[^\\])*?\1/gs;
const HARMLESS = /^(?:\(|(?:SELECT|WITH|FROM|DECLARE|SET|CREATE\s+TEMP(?:ORARY)?\s+(?:FUNCTION|TABLE))\b)/i;

export const statementsOf = (sql: string): string[] =>
  sql
    .replace(NOT_CODE, (_, quote) => (quote ? " x " : " "))
    .split(";")
    .map((statement) => statement.trim())
    .filter(Boolean);

export const isHarmlessScript = (sql: string): boolean => statementsOf(sql).every((text) => HARMLESS.test(text));

/** Rejects unless `sql` changes nothing. For SQL that is run repeatedly, or without being asked for. */
export async function ensureReadOnly(db: Database, sql: string, options: QueryOptions = {}): Promise<void> {
  const { statementType } = (await db.query(sql, { ...options, dryRun: true })).stats;
  if (statementType === "SELECT" || (statementType === "SCRIPT" && isHarmlessScript(sql))) return;
  throw new Error(
    "Only a SELECT can run here, with any variables and temporary tables that it needs. Run other statements in a query tab.",
  );
}
