import type { Format } from "tabquery";
import { formatBytes } from "../../shared/format.js";
import { isUri, quoteName } from "../../shared/names.js";
import { command } from "../context.js";
import { text, toggle } from "../flags.js";
import { UsageError } from "../host.js";
import { choice, FILE_FORMATS } from "./table-flags.js";

const EXTENSIONS: [RegExp, Format][] = [
  [/\.(nd)?jsonl?(\.gz)?$/i, "json"],
  [/\.parquet$/i, "parquet"],
  [/\.arrows?$/i, "arrow"],
];

export const extract = command({
  summary: "Write a table to a local file, or to the file store",
  operands: "TABLE DESTINATION",
  example: "extract --destination_format=PARQUET shop.sales gs://shop/sales.parquet",
  flags: {
    destination_format: text("CSV, NEWLINE_DELIMITED_JSON, PARQUET or ARROW; by the file's extension unless given"),
    compression: text("NONE or GZIP, and for Parquet also SNAPPY or ZSTD"),
    field_delimiter: text("For CSV: one character, or tab", "F"),
    print_header: toggle("Start a CSV with the column names; on unless turned off"),
    force: toggle("Replace a local file", "f"),
  },
  async run(context, flags, [name = "", destination = ""]) {
    const foreign = /\.(xlsx?|ods|avro|orc|zip)$/i.exec(destination)?.[0];
    if (foreign && !flags.destination_format)
      throw new UsageError(`A ${foreign} file cannot be written. Name a .csv, .tsv, .jsonl, .parquet or .arrow file.`);
    const format =
      choice("destination_format", flags.destination_format, FILE_FORMATS) ??
      EXTENSIONS.find(([pattern]) => pattern.test(destination))?.[1] ??
      "csv";
    const compression = flags.compression ?? (destination.endsWith(".gz") ? "GZIP" : undefined);
    const file = await context.db.export(`SELECT * FROM ${quoteName(context.tablePath(name))}`, {
      format,
      compression: choice("compression", compression, {
        NONE: "NONE",
        GZIP: "GZIP",
        SNAPPY: "SNAPPY",
        ZSTD: "ZSTD",
      } as const),
      fieldDelimiter:
        flags.field_delimiter ?? (format === "csv" && /\.tsv(\.gz)?$/i.test(destination) ? "\t" : undefined),
      header: flags.print_header,
      // The file store is read by loads, and not by spreadsheets.
      escapeFormulas: format === "csv" ? (context.globals.escape_formulas ?? !isUri(destination)) : undefined,
      ...context.call,
    });
    const path = destination.replace("*", "000000000000");
    await context.write(path, file, !!flags.force);
    if (path !== "-") context.remark(`Wrote ${formatBytes(file.size)} to ${path}.`);
  },
});
