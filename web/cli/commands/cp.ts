import { isUri, optionsClause, quoteName } from "../../shared/names.js";
import { bqName, type Context, command } from "../context.js";
import { count, toggle } from "../flags.js";
import { UsageError } from "../host.js";
import { expiryIn } from "./table-flags.js";

/** `table`, `table@<epoch ms>` or `table@-<ms ago>`, as SQL. */
function sourceOf(context: Context, source: string): string {
  const [name = "", moment] = source.split("@");
  const table = quoteName(context.tablePath(name));
  if (moment === undefined) return table;
  if (!/^-?[1-9]\d*$/.test(moment))
    throw new UsageError(`After @ comes a time in epoch milliseconds, or minus the milliseconds ago, not "${moment}"`);
  const time = moment.startsWith("-")
    ? `TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL ${moment} MILLISECOND)`
    : `TIMESTAMP_MILLIS(${moment})`;
  return `${table} FOR SYSTEM_TIME AS OF ${time}`;
}

async function copyFiles(
  context: Context,
  patterns: string[],
  target: string,
  flags: { force?: boolean; no_clobber?: boolean },
): Promise<void> {
  const sources = (await Promise.all(patterns.map((pattern) => context.expand(pattern)))).flat();
  const isFolder = sources.length > 1 || patterns[0] !== sources[0] || /(\/|^\.\.?|^\w+:\/\/[^/]+)$/.test(target);
  const pathOf = (source: string) =>
    isFolder ? `${target.replace(/\/$/, "")}/${source.split(/[\\/]/).at(-1)}` : target;
  if (new Set(sources.map(pathOf)).size < sources.length)
    throw new Error("Two of the files have the same name, so one would replace the other. Copy them one at a time.");
  for (const source of sources) {
    const path = pathOf(source);
    if (flags.no_clobber && (await context.read(path).catch(() => undefined))) {
      context.remark(`${path} already exists, so it was left as it is.`);
      continue;
    }
    await context.write(path, await context.read(source), !!flags.force);
    context.remark(`Copied ${source} to ${path}.`);
  }
}

export const cp = command({
  summary: "Copy tables, or copy files into or out of the file store",
  operands: "SOURCE… TARGET",
  example: "cp shop.sales@-3600000 shop.sales_an_hour_ago",
  flags: {
    append_table: toggle("Append to the target", "a"),
    force: toggle("Replace the target without asking", "f"),
    no_clobber: toggle("Do nothing if the target exists", "n"),
    clone: toggle("Make a writable clone"),
    snapshot: toggle("Make a read-only snapshot"),
    expiration: count("Seconds until the target is dropped"),
  },
  async run(context, flags, operands) {
    const [sources, target = ""] = [operands.slice(0, -1), operands.at(-1)];
    if (operands.some(isUri)) return copyFiles(context, sources, target, flags);
    const source = sources.join(",");
    const path = context.tablePath(target);
    const [first = "", ...others] = source.split(",").map((name) => sourceOf(context, name));
    const exists = !!context.find(target, "table").table;
    if (exists && flags.no_clobber)
      return context.remark(`Table '${bqName(path)}' already exists, so nothing was copied.`);
    if (
      exists &&
      !flags.append_table &&
      !flags.force &&
      !(await context.host.confirm(`Replace table '${bqName(path)}'?`))
    ) {
      throw new Error(`Table '${bqName(path)}' exists, and was left as it is. Pass -f to replace it, or -a to append.`);
    }

    const options = optionsClause({ expiration_timestamp: expiryIn(flags.expiration) });
    const create = `CREATE ${exists ? "OR REPLACE " : ""}${flags.snapshot ? "SNAPSHOT " : ""}TABLE ${quoteName(path)}`;
    const rows = [first, ...others].map((table) => `SELECT * FROM ${table}`).join(" UNION ALL BY NAME ");
    if (others.length && (flags.clone || flags.snapshot)) throw new UsageError("A clone or a snapshot has one source");
    if (exists && flags.append_table)
      await context.query(rows, { destination: path, writeDisposition: "WRITE_APPEND" });
    else if (others.length) await context.query(`${create}${options} AS ${rows}`);
    else
      await context.query(
        `${create} ${flags.clone || flags.snapshot || source.includes("@") ? "CLONE" : "COPY"} ${first}${options}`,
      );
    context.remark(`Table '${source}' successfully copied to '${bqName(path)}'.`);
  },
});
