// A schema as people type it: `name:TYPE,…` or BigQuery's JSON.

import type { Field } from "tabquery";
import { isRepeated } from "./format.js";

/** Text as `db.load` takes it. Fields may be separated by line breaks as well as by commas. */
export function parseSchema(text: string): string | Field[] {
  if (!/^\s*[[{]/.test(text))
    return text
      .trim()
      .replace(/\s*,?\s*\n\s*/g, ",")
      .replace(/,$/, "");
  try {
    const parsed = JSON.parse(text);
    const fields = parsed.schema?.fields ?? parsed.fields ?? parsed;
    if (Array.isArray(fields)) return fields;
  } catch (error) {
    throw new Error(`The schema is not valid JSON: ${(error as Error).message}`);
  }
  throw new Error("A JSON schema must be an array of fields, each with a name and a type.");
}

/** The short form if it can say everything, and otherwise JSON. */
export function spellSchema(schema: readonly Field[]): string {
  const isFlat = schema.every((field) => !field.fields && !field.rangeElementType && !isRepeated(field));
  return isFlat ? schema.map(({ name, type }) => `${name}:${type}`).join(",\n") : JSON.stringify(schema, null, 2);
}
