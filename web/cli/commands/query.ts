import { type Parameter, type QueryOptions, typed } from "tabquery";
import { formatBytes, formatDuration, plural } from "../../shared/format.js";
import { command } from "../context.js";
import { count, list, text, toggle } from "../flags.js";
import { UsageError } from "../host.js";

function scalarOf(type: string, text: string): Parameter {
  if (text === "NULL") return null;
  if (type === "BOOL" && /^(true|false)$/i.test(text)) return text.toLowerCase() === "true";
  return text;
}

/** `name:TYPE:value`. Without a name it fills the next `?`, and without a type it is a STRING. */
function parametersOf(given: readonly string[]): QueryOptions["params"] {
  const parsed = given.map((parameter) => {
    const [, name = "", written, text] = /^(\w*):([^:]*):(.*)$/s.exec(parameter) ?? [];
    if (text === undefined) throw new UsageError(`--parameter must be name:TYPE:value, not "${parameter}"`);
    const type = written?.toUpperCase() || "STRING";
    const element = /^ARRAY<(\w+)>$/.exec(type)?.[1];
    if (!element) return [name, typed(scalarOf(type, text), type)] as const;
    if (!/^\s*\[.*\]\s*$/s.test(text))
      throw new UsageError(`The value of an ${type} must be a JSON array, not "${text}"`);
    return [name, typed(JSON.parse(text), { name, type: element, mode: "REPEATED" })] as const;
  });
  const named = parsed.filter(([name]) => name);
  if (named.length && named.length < parsed.length)
    throw new UsageError("Parameters must all have names, or all have none");
  return named.length ? Object.fromEntries(named) : parsed.map(([, value]) => value);
}

export const query = command({
  summary: "Run GoogleSQL, given here or piped in",
  operands: "[SQL…]",
  example: "query 'SELECT county, SUM(total) AS total FROM shop.sales GROUP BY county'",
  flags: {
    dry_run: toggle("Check the query and count its bytes, without running it"),
    destination_table: text("Store the result in this table"),
    append_table: toggle("Append to the destination table"),
    replace: toggle("Replace the destination table"),
    use_cache: toggle("Reuse an earlier result; on unless turned off"),
    maximum_bytes_billed: count("Fail, before running, a query that would bill more"),
    max_rows: count("Rows to print; 100 in a table, and all in CSV or JSON, unless given", "n"),
    parameter: list("name:TYPE:value, for @name or, without a name, for ?"),
    schedule: text("Do not run it now, but on this schedule, such as 'every 24 hours'"),
    display_name: text("The name of the scheduled query"),
    use_legacy_sql: toggle("Only false is supported"),
  },
  async run(context, flags, words) {
    if (flags.use_legacy_sql)
      throw new UsageError("Legacy SQL is not supported. Write GoogleSQL, and pass --use_legacy_sql=false.");
    if (flags.replace && flags.append_table) throw new UsageError("--replace and --append_table cannot both be given");
    const sql = words.join(" ") || (await context.host.input());
    if (!sql.trim()) throw new UsageError("There is no SQL to run");
    const destination = flags.destination_table && context.tablePath(flags.destination_table);
    const writeDisposition = flags.replace ? "WRITE_TRUNCATE" : flags.append_table ? "WRITE_APPEND" : undefined;

    if (flags.schedule && !flags.dry_run) {
      const { schedule, display_name: name } = flags;
      if (!name) throw new UsageError("A scheduled query needs a --display_name");
      await context.db.schedules.create({
        name,
        schedule,
        query: sql,
        destination,
        writeDisposition,
        defaultDataset: context.defaultDataset,
      });
      return context.remark(`Scheduled query '${name}' successfully created.`);
    }

    const result = await context.query(sql, {
      destination,
      writeDisposition,
      dryRun: flags.dry_run,
      useCache: flags.use_cache,
      maximumBytesBilled: flags.maximum_bytes_billed,
      params: flags.parameter && parametersOf(flags.parameter),
    });
    const { totalBytesProcessed: bytes, numDmlAffectedRows, elapsedMs, cacheHit, statementType } = result.stats;
    if (flags.dry_run && context.wantsJson) return context.printJson({ ...result.stats, schema: result.schema });
    if (flags.dry_run)
      return context.host.print(
        `Query successfully validated. Running it will process ${bytes} bytes (${formatBytes(bytes)}).`,
      );
    if (result.schema.length) await context.print(result, flags.max_rows);
    const outcome = result.schema.length
      ? plural(result.rowCount, "row")
      : `${statementType.replaceAll("_", " ")} succeeded`;
    const cost = cacheHit ? "from the cache" : `${formatBytes(bytes)} processed`;
    context.remark(
      `${numDmlAffectedRows === undefined ? outcome : `${plural(numDmlAffectedRows, "row")} affected`} in ${formatDuration(elapsedMs)}, ${cost}.`,
    );
  },
});
