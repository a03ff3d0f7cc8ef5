// The one database that a page's cells and plan viewers share. Nothing is fetched until one of them runs.

import { type CallOptions, type Database, open, type QueryResult } from "tabquery";
import { Run } from "../site/workspace/run.js";

/** The text of an element's `<script>`, without the indentation that the page gave it. */
function textOf(element: Element | null): string {
  const text = (element?.textContent ?? "").replace(/^\s*\n|\s+$/g, "");
  const margin = (text.match(/^[ \t]*(?=\S)/gm) ?? []).reduce(
    (least, { length }) => Math.min(least, length),
    text.length,
  );
  return text.replace(new RegExp(`^[ \\t]{0,${margin}}`, "gm"), "");
}

/** An element's query: its `<script type="text/sql">`, or else its own text. */
export function queryOf(element: Element): string {
  const script = element.querySelector("script[type='text/sql']:not([data-setup])");
  if (script) return textOf(script);
  const copy = element.cloneNode(true) as Element;
  for (const declaration of copy.querySelectorAll("script")) declaration.remove();
  return textOf(copy);
}

const DECLARATIONS = ":is(tabquery-cell, tabquery-plan) > script:is([data-table], [data-setup])";

let database: Promise<Database> | undefined;
/** The declarations that are in the database, or on their way. */
const prepared = new Map<Element, Promise<unknown>>();

async function prepare(db: Database, script: HTMLScriptElement, call: CallOptions): Promise<unknown> {
  const { table, src } = script.dataset;
  if (!table) return db.query(textOf(script), call);
  const source = src ? await fetch(src, call) : new Blob([textOf(script)]);
  return db.load(table, source, { writeDisposition: "WRITE_TRUNCATE", ...call });
}

/** Prepares, in the page's order, what `element` and the elements above it declare, and then runs `sql`. */
async function query(element: Element, sql: string, call: CallOptions): Promise<QueryResult> {
  database ??= open();
  const db = await database.catch((error) => {
    database = undefined;
    throw error;
  });
  const root = element.getRootNode() as ParentNode;
  for (const script of root.querySelectorAll<HTMLScriptElement>(DECLARATIONS)) {
    const isBelow =
      !element.contains(script) && element.compareDocumentPosition(script) & Node.DOCUMENT_POSITION_FOLLOWING;
    if (isBelow) break;
    if (!prepared.has(script)) prepared.set(script, prepare(db, script, call));
    await prepared.get(script)?.catch((error) => {
      prepared.delete(script);
      throw error;
    });
  }
  return db.query(sql, { ...call, profile: true });
}

export const runIn = (element: Element, sql: string): Run => new Run(sql, (call) => query(element, sql, call));

/** Closes the database, so that the next run starts from what the page declares. */
export function resetData(): void {
  database?.then(
    (db) => db.close(),
    () => {},
  );
  database = undefined;
  prepared.clear();
}
