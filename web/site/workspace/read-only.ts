import type { Database, QueryOptions } from "tabquery";

const COMMENTS = /^(?:\s|(?:--|#)[^\n\r]*[\n\r]|\/\*.*?\*\/)*/s;
const HARMLESS = /^(?:$|\(|(?:SELECT|WITH|FROM|DECLARE|SET|CREATE\s+TEMP(?:ORARY)?\s+(?:FUNCTION|TABLE))\s)/i;

/** Also splits at a semicolon in a string or a comment, which can refuse a harmless script but never pass a harmful one. */
const isHarmlessScript = (sql: string): boolean =>
  `${sql}\n`.split(";").every((piece) => HARMLESS.test(piece.replace(COMMENTS, "")));

/** Rejects unless `sql` changes nothing. For SQL that is run repeatedly, or without being asked for. */
export async function ensureReadOnly(db: Database, sql: string, options: QueryOptions = {}): Promise<void> {
  const { statementType } = (await db.query(sql, { ...options, dryRun: true })).stats;
  if (statementType === "SELECT" || (statementType === "SCRIPT" && isHarmlessScript(sql))) return;
  throw new Error(
    "Only a SELECT can run here, with any variables and temporary tables that it needs. Run other statements in a query tab.",
  );
}
