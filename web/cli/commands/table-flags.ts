// The flags that `mk` and `load` share.

import type { Field, LayoutOptions } from "tabquery";
import { parseSchema } from "../../shared/schema.js";
import type { Context } from "../context.js";
import { count, type FlagValues, text, toggle } from "../flags.js";
import { UsageError } from "../host.js";

export const TABLE_FLAGS = {
  schema: text("name:TYPE,name:TYPE, or a JSON file of fields"),
  time_partitioning_field: text("The column to partition by"),
  time_partitioning_type: text("DAY, HOUR, MONTH or YEAR"),
  time_partitioning_expiration: count("Seconds for which a partition is kept"),
  range_partitioning: text("column,start,end,interval"),
  clustering_fields: text("Up to four columns, separated by commas"),
  require_partition_filter: toggle("Refuse queries that would read every partition"),
};

export function layoutOf(flags: FlagValues<typeof TABLE_FLAGS>): LayoutOptions {
  const { time_partitioning_field: field, time_partitioning_type: type, time_partitioning_expiration: seconds } = flags;
  const layout: LayoutOptions = { requirePartitionFilter: flags.require_partition_filter };
  if (field || type || seconds)
    layout.timePartitioning = {
      field,
      type: type?.toUpperCase() as "DAY",
      expirationMs: seconds ? seconds * 1000 : undefined,
    };
  if (flags.clustering_fields)
    layout.clustering = { fields: flags.clustering_fields.split(",").map((name) => name.trim()) };
  if (flags.range_partitioning) {
    const [, column, start, end, interval] =
      /^(\w+),(-?\d+),(-?\d+),(\d+)$/.exec(flags.range_partitioning.replaceAll(" ", "")) ?? [];
    if (!column) throw new UsageError("--range_partitioning must be column,start,end,interval");
    layout.rangePartitioning = {
      field: column,
      range: { start: Number(start), end: Number(end), interval: Number(interval) },
    };
  }
  return layout;
}

/** No schema that is written out has a slash or an extension, outside JSON. */
export const namesFile = (word: string): boolean => !/^\s*[[{]/.test(word) && /\.\w+$|\//.test(word);

/** A schema given inline, or as the name of a JSON file. */
export async function schemaOf(context: Context, given: string | undefined): Promise<string | Field[] | undefined> {
  if (given === undefined) return undefined;
  return parseSchema(namesFile(given) ? await (await context.read(given)).text() : given);
}

/** The value that a flag's word stands for. */
export function choice<T>(flag: string, word: string | undefined, choices: Record<string, T>): T | undefined {
  const chosen = Object.entries(choices).find(([name]) => name === word?.toUpperCase());
  if (word !== undefined && !chosen)
    throw new UsageError(`--${flag} must be one of ${Object.keys(choices).join(", ")}, not "${word}"`);
  return chosen?.[1];
}

export const FILE_FORMATS = {
  CSV: "csv",
  NEWLINE_DELIMITED_JSON: "json",
  JSON: "json",
  PARQUET: "parquet",
  ARROW: "arrow",
} as const;

/** An expression for the moment that is `seconds` away. */
export const expiryIn = (seconds: number | undefined): string | undefined =>
  seconds ? `TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL ${seconds} SECOND)` : undefined;
