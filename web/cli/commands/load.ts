import type { LoadOptions, LoadResult } from "tabquery";
import { formatDuration, messageOf, plural } from "../../shared/format.js";
import { isUri, quoteName } from "../../shared/names.js";
import { bqName, type Context, command } from "../context.js";
import { count, list, text, toggle } from "../flags.js";
import { choice, FILE_FORMATS, layoutOf, namesFile, schemaOf, TABLE_FLAGS } from "./table-flags.js";

const MOST_SCHEMA_BYTES = 1024 ** 2;

/** Several files are gathered in a table of their own first, so that the target gets all of them or none. */
async function loadTogether(
  context: Context,
  table: string,
  sources: string[],
  reading: LoadOptions,
  writing: LoadOptions,
): Promise<LoadResult> {
  const { db, call } = context;
  const staging = `${table.split("$")[0]}_loading_${Date.now()}`;
  const parts: LoadResult[] = [];
  try {
    for (const source of sources) {
      const loading = db.load(staging, await context.read(source), { ...reading, ...call });
      parts.push(await loading.catch((error) => Promise.reject(new Error(`${source}: ${messageOf(error)}`))));
    }
    const rows = await db.export(`SELECT * FROM ${quoteName(staging)}`, { format: "arrow", ...call });
    const result = await context.load(table, rows, { format: "arrow", schema: parts[0]?.schema, ...writing });
    const total = (figure: "badRecords" | "elapsedMs") =>
      parts.reduce((sum, part) => sum + part[figure], result[figure]);
    return {
      ...result,
      badRecords: total("badRecords"),
      elapsedMs: total("elapsedMs"),
      errors: parts.flatMap(({ errors }) => errors),
    };
  } finally {
    await db.query(`DROP TABLE IF EXISTS ${quoteName(staging)}`);
  }
}

/** Whether the last argument is a schema, and not the last of the files that a shell made of `*.csv` or `*.json`. */
async function isSchema(context: Context, [before = "", word = ""]: string[]): Promise<boolean> {
  if (!namesFile(word) || (word.endsWith(".json") && !before.endsWith(".json"))) return true;
  const file = word.includes("*") ? undefined : await context.read(word);
  if (!file || file.size > MOST_SCHEMA_BYTES) return false;
  return /^\s*(\[|\{\s*"(schema|fields)"\s*:)(?=.*"name"\s*:)(?=.*"type"\s*:\s*"[A-Za-z])/s.test(await file.text());
}

export const load = command({
  summary: "Load local files, or files of the file store, into a table",
  operands: "TABLE SOURCE… [SCHEMA]",
  example: "load --skip_leading_rows=1 shop.sales gs://shop/sales.csv county:STRING,total:FLOAT64",
  flags: {
    source_format: text("CSV, NEWLINE_DELIMITED_JSON, PARQUET or ARROW; detected unless given"),
    autodetect: toggle("Detect the schema even if the table exists"),
    replace: toggle("Replace the table's rows and schema, instead of appending"),
    schema_update_option: list("ALLOW_FIELD_ADDITION or ALLOW_FIELD_RELAXATION"),
    skip_leading_rows: count("Rows above the data"),
    field_delimiter: text("One character, or tab", "F"),
    encoding: text("UTF-8, ISO-8859-1, UTF-16LE or UTF-16BE", "E"),
    quote: text("The quote character; empty for none"),
    allow_quoted_newlines: toggle("Allow line breaks inside quotes; on unless turned off"),
    allow_jagged_rows: toggle("Read missing trailing values as NULL"),
    ignore_unknown_values: toggle("Drop extra values and unknown keys"),
    max_bad_records: count("Bad rows to skip before failing"),
    null_marker: text("The text that means NULL"),
    decimal_separator: text(". or ,"),
    date_format: text("Such as DD/MM/YYYY"),
    datetime_format: text("As in CAST(… FORMAT …)"),
    time_format: text("As in CAST(… FORMAT …)"),
    timestamp_format: text("As in CAST(… FORMAT …)"),
    time_zone: text("For timestamps that name no zone"),
    ...TABLE_FLAGS,
  },
  async run(context, flags, [name = "", ...named]) {
    const schemaOperand = named.length > 1 && (await isSchema(context, named.slice(-2))) ? named.pop() : undefined;
    const reading: LoadOptions = {
      format: choice("source_format", flags.source_format, FILE_FORMATS),
      schema: await schemaOf(context, schemaOperand ?? flags.schema),
      autodetect: flags.autodetect,
      skipLeadingRows: flags.skip_leading_rows,
      fieldDelimiter: flags.field_delimiter,
      encoding: flags.encoding?.toUpperCase() as LoadOptions["encoding"],
      quote: flags.quote,
      allowQuotedNewlines: flags.allow_quoted_newlines,
      allowJaggedRows: flags.allow_jagged_rows,
      ignoreUnknownValues: flags.ignore_unknown_values,
      maxBadRecords: flags.max_bad_records,
      nullMarker: flags.null_marker,
      decimalSeparator: flags.decimal_separator as LoadOptions["decimalSeparator"],
      dateFormat: flags.date_format,
      datetimeFormat: flags.datetime_format,
      timeFormat: flags.time_format,
      timestampFormat: flags.timestamp_format,
      timeZone: flags.time_zone,
    };
    const writing: LoadOptions = {
      ...layoutOf(flags),
      writeDisposition: flags.replace ? "WRITE_TRUNCATE" : "WRITE_APPEND",
      schemaUpdateOptions: flags.schema_update_option as LoadOptions["schemaUpdateOptions"],
    };
    const table = context.tablePath(name);
    // As in bq, only addresses can be listed with commas. A local file's name may hold one.
    const patterns = named.flatMap((source) => (isUri(source) ? source.split(/,(?=\w+:\/\/)/) : source));
    const sources = (await Promise.all(patterns.map((pattern) => context.expand(pattern)))).flat();
    const existing = flags.autodetect ? undefined : context.find(name.split("$")[0] ?? "", "table").table?.schema;
    const result =
      sources.length > 1
        ? await loadTogether(context, table, sources, { ...reading, schema: reading.schema ?? existing }, writing)
        : await context.load(table, await context.read(sources[0] ?? ""), { ...reading, ...writing });
    for (const note of [...result.detected.notes, ...result.errors]) context.remark(note);
    const skipped = result.badRecords ? `, and skipped ${plural(result.badRecords, "bad row")}` : "";
    context.remark(
      `Loaded ${plural(result.rowCount, "row")} into ${bqName(result.table)} in ${formatDuration(result.elapsedMs)}${skipped}.`,
    );
  },
});
