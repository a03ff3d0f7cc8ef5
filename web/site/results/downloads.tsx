import { Download } from "lucide-preact";
import type { VNode } from "preact";
import { type Format, open, type QueryResult } from "tabquery";
import { quoteName } from "../../shared/names.js";
import { download } from "../ui/files.js";
import { Menu } from "../ui/menu.js";
import { toastError } from "../ui/toasts.js";

export const FILE_FORMATS: { format: Format; label: string; extension: string }[] = [
  { format: "csv", label: "CSV", extension: "csv" },
  { format: "json", label: "JSON, one row a line", extension: "jsonl" },
  { format: "parquet", label: "Parquet", extension: "parquet" },
  { format: "arrow", label: "Arrow", extension: "arrows" },
];

/** Converts the rows on screen in a scratch database, because running the SQL again might change data or differ. */
async function fileOf(result: QueryResult, format: Format): Promise<Blob> {
  const ipc = result.toArrowIpc();
  if (format === "arrow") return new Blob([ipc]);
  const scratch = await open();
  try {
    // A load tidies column names, so each gets its own back.
    const { schema } = await scratch.load("result rows", ipc, { format: "arrow" });
    const columns = schema.map(({ name }, at) => `${quoteName(name)} AS ${quoteName(result.schema[at]?.name ?? name)}`);
    return await scratch.export(`SELECT ${columns.join(", ")} FROM \`result rows\``, { format });
  } finally {
    await scratch.close();
  }
}

export function Downloads({ result }: { result: QueryResult }): VNode {
  const items = FILE_FORMATS.map(({ format, label, extension }) => ({
    label,
    action: () => fileOf(result, format).then((file) => download(`results.${extension}`, file), toastError),
  }));
  return (
    <Menu icon={Download} items={items}>
      Download
    </Menu>
  );
}
