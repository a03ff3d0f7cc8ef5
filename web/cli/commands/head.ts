import { command } from "../context.js";
import { count, text, toggle } from "../flags.js";

export const head = command({
  summary: "Print a table's first rows, at no cost",
  operands: "TABLE",
  example: "head -n 5 shop.sales",
  flags: {
    max_rows: count("Rows to print; 100 unless given", "n"),
    start_row: count("Rows to skip first", "s"),
    selected_fields: text("The columns to print, separated by commas", "c"),
    table: toggle("The name is a table's, as it always is", "t"),
  },
  async run(context, flags, [name = ""]) {
    const rows = await context.db.preview(context.tablePath(name), {
      startIndex: flags.start_row,
      maxResults: flags.max_rows,
      ...context.call,
    });
    const names = rows.schema.map((field) => field.name.toLowerCase());
    const columns = (flags.selected_fields?.split(",") ?? names).map((wanted) => {
      const at = names.indexOf(wanted.trim().toLowerCase());
      const field = rows.schema[at];
      if (!field) throw new Error(`The table has no column "${wanted}". It has: ${names.join(", ")}`);
      return { at, field };
    });
    const values = (start: number, end: number) =>
      rows.values(start, end).map((row) => columns.map(({ at }) => row[at] ?? null));
    await context.print({ schema: columns.map(({ field }) => field), rowCount: rows.rowCount, values }, Infinity);
  },
});
