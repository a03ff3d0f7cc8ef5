// What the YAML of a lab may say. docs/lab-format.md describes each key.

import { en } from "zod/locales";
import * as z from "zod/mini";

z.config({ ...en(), jitless: true });

const text = z.string();
const positive = z.number().check(z.positive());
const list = <T extends z.ZodMiniType>(item: T) => z._default(z.array(item), []);
const maybe = z.optional;

export const MEASURES = ["bytes", "rows", "joined", "shuffled", "busiest", "stages"] as const;
export type Measure = (typeof MEASURES)[number];

const question = z
  .strictObject({ ask: text, options: z.array(z.coerce.string()).check(z.minLength(2)), answer: z.int() })
  .check(z.refine(({ options, answer }) => answer >= 1 && answer <= options.length, "answer counts options from 1"));

const rowRules = {
  orderedBy: maybe(z.array(text)),
  limited: maybe(z.boolean()),
  tolerance: maybe(positive),
};

const schedule = z.strictObject({
  name: text,
  query: text,
  schedule: text,
  destination: maybe(text),
  writeDisposition: maybe(z.enum(["WRITE_APPEND", "WRITE_TRUNCATE"])),
});

export const FRONT_MATTER = z.strictObject({
  id: text.check(z.regex(/^[a-z0-9][a-z0-9-]{1,60}$/, "use lower-case letters, digits and hyphens")),
  title: text,
  summary: text,
  minutes: z._default(positive, 30),
  clock: z._default(text, "2024-03-01 09:00:00"),
  generate: z._default(z.partialRecord(z.enum(["liquor-sales", "comments"]), positive), {}),
  exports: list(z.strictObject({ uri: text, format: z.enum(["csv", "json", "parquet"]), sql: text })),
  discard: list(text),
  schedules: list(schedule),
  changes: list(text),
});

export const STEP = z.strictObject({
  predict: question,
  question: maybe(question),
  off: list(text),
  slotMemoryBytes: maybe(positive),
  wait: maybe(z.strictObject({ label: text, until: text })),
  rows: maybe(z.strictObject(rowRules)),
  budget: z._default(z.partialRecord(z.enum(MEASURES), positive), {}),
  plan: list(z.strictObject({ has: maybe(text), lacks: maybe(text), says: text })),
  reads: list(text),
  refused: maybe(z.strictObject({ reason: text, says: text })),
  state: list(z.strictObject({ what: text, sql: text, equals: text, says: maybe(text), ...rowRules })),
  schedule: maybe(z.strictObject({ destination: text })),
  dashboard: maybe(z.strictObject({ reads: text, column: text, above: z.number() })),
  hints: list(text),
  saves: z._default(z.partialRecord(z.enum([...MEASURES, "time"]), positive), {}),
  erased: maybe(z.boolean()),
  runaway: maybe(z.boolean()),
});

/** What an attempt does that is neither SQL nor a command. */
export const MOVE = z.strictObject({
  maximumBytesBilled: maybe(positive),
  schedule: maybe(schedule),
  tile: maybe(z.strictObject({ sql: text, column: text, above: z.number() })),
});

/** Throws an error that names `place` and the first key at fault. */
export function conform<T extends z.ZodMiniType>(schema: T, value: unknown, place: string): z.output<T> {
  const { data, error } = z.safeParse(schema, value);
  const issue = error?.issues[0];
  if (issue) throw new Error([place, issue.path.join("."), issue.message].filter(Boolean).join(": "));
  return data as z.output<T>;
}
