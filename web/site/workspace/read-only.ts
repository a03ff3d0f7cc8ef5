import type { Database, QueryOptions } from "tabquery";

/** Rejects unless `sql` only reads. For SQL that is run repeatedly, or without being asked for. */
export async function ensureReadOnly(db: Database, sql: string, options: QueryOptions = {}): Promise<void> {
  const { statementType } = (await db.query(sql, { ...options, dryRun: true })).stats;
  if (statementType === "SELECT") return;
  const kind = statementType.toLowerCase().replaceAll("_", " ");
  throw new Error(`Only a SELECT can run here, and this is a statement of the kind "${kind}". Run it in a query tab.`);
}
