// A table drawn as its columns across and its partitions down, with what a scan read filled in.

import type { VNode } from "preact";
import type { ScanDetails, ScannedPart } from "tabquery";
import { formatBytes, formatCount, plural } from "../../shared/format.js";

const MOST_NAMES = 6;

function listOf(names: string[]): string {
  const more = names.length > MOST_NAMES ? ` and ${formatCount(names.length - MOST_NAMES)} more` : "";
  return names.length ? `: ${names.slice(0, MOST_NAMES).join(", ")}${more}` : "";
}

/** The bands that were read, as percentages from the top. Neighbours are joined. */
function bandsOf(parts: readonly ScannedPart[]): { top: number; height: number }[] {
  if (!parts.length) return [{ top: 0, height: 100 }];
  const step = 100 / parts.length;
  const bands: { top: number; height: number }[] = [];
  for (const [at, { rowsRead }] of parts.entries()) {
    const open = parts[at - 1]?.rowsRead ? bands.at(-1) : undefined;
    if (rowsRead && open) open.height += step;
    else if (rowsRead) bands.push({ top: at * step, height: step });
  }
  return bands;
}

export function ScanPicture({ scan }: { scan: ScanDetails }): VNode {
  const [parts, noun] = scan.shards.length ? [scan.shards, "shard"] : [scan.partitions, "partition"];
  const readColumns = scan.columns.filter(({ isRead }) => isRead).map(({ name }) => name);
  const readParts = parts.filter(({ rowsRead }) => rowsRead).map(({ name }) => name);
  const bands = bandsOf(parts);
  return (
    <figure class="scan">
      <figcaption>
        <b>{scan.table}</b>
        <span class="muted">
          {" "}
          · Read {readColumns.length} of {plural(scan.columns.length, "column")}
          {listOf(readColumns)}.
          {parts.length > 0 && ` Read ${readParts.length} of ${plural(parts.length, noun)}${listOf(readParts)}.`}
        </span>
      </figcaption>
      <div
        class={`scan-columns ${parts.length ? "tall" : ""} ${scan.columns.length > 40 ? "many" : ""}`}
        aria-hidden="true"
      >
        {scan.columns.map(({ name, bytes, isRead }) => (
          <div
            key={name}
            class={isRead ? "read" : undefined}
            style={{ flexGrow: bytes + 1 }}
            title={`${name}: ${formatBytes(bytes)}, ${isRead ? "read" : "skipped"}`}
          >
            <div>
              {isRead &&
                bands.map(({ top, height }) => <i key={top} style={{ top: `${top}%`, height: `${height}%` }} />)}
            </div>
            <small class="clip">{name}</small>
          </div>
        ))}
      </div>
    </figure>
  );
}
