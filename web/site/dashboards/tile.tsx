// A tile's data and its picture.

// biome-ignore-all lint/suspicious/noArrayIndexKey: a row is known only by its position

import { CircleAlert, CircleCheck, TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { useCallback, useMemo } from "preact/hooks";
import type { QueryResult, Value } from "tabquery";
import { formatCount, formatValue, isNumeric } from "../../shared/format.js";
import { ensureReadOnly } from "../../shared/read-only.js";
import { Chart } from "../results/chart.js";
import { columnsOf, previewOf } from "../results/columns.js";
import { Failure } from "../results/outcome.js";
import { Loading, Scroll } from "../ui/controls.js";
import { type Outcome, useAsync } from "../ui/hooks.js";
import { useWorkspace } from "../workspace/workspace.js";
import { describeRule, type Rule, ruleFor, type Tile } from "./model.js";

const MOST_TABLE_ROWS = 200;
const MOST_TABLE_COLUMNS = 30;
const TONE_ICONS = { bad: CircleAlert, warn: TriangleAlert, good: CircleCheck };

/** Runs a tile's SQL, and again whenever the database changes. */
export function useTileData(sql: string, delayMs = 0): Outcome<QueryResult | undefined> {
  const { db, revision } = useWorkspace();
  async function fetch(signal: AbortSignal): Promise<QueryResult | undefined> {
    if (!sql.trim()) return undefined;
    await ensureReadOnly(db, sql, { signal });
    return db.query(sql, { signal });
  }
  return useAsync(fetch, [sql, revision.value], delayMs);
}

function Mark({ rule }: { rule: Rule }): VNode {
  const Icon = TONE_ICONS[rule.tone];
  return <Icon role="img" aria-label={describeRule(rule)} class="mark" />;
}

interface PictureProps {
  tile: Tile;
  result: QueryResult;
}

function TablePicture({ tile, result }: PictureProps): VNode {
  const columns = columnsOf(result.schema);
  const shown = columns.slice(0, MOST_TABLE_COLUMNS);
  return (
    <Scroll label={tile.title || "Table"}>
      <table class="table">
        <thead>
          <tr>
            {shown.map(({ name, field }) => (
              <th key={name} class={isNumeric(field) ? "number" : undefined}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {result.values(0, MOST_TABLE_ROWS).map((row, at) => {
            const rule = ruleFor(tile.rules, (wanted) => columns.find(({ name }) => name === wanted)?.read(row));
            return (
              <tr key={at} data-tone={rule?.tone}>
                {shown.map(({ name, field, read }) => (
                  <td key={name} class={isNumeric(field) ? "number" : "clip"}>
                    {rule?.column === name && <Mark rule={rule} />}
                    {previewOf(read(row), field)}
                  </td>
                ))}
              </tr>
            );
          })}
        </tbody>
      </table>
      {(result.rowCount > MOST_TABLE_ROWS || shown.length < columns.length) && (
        <p class="padded muted">
          A tile shows up to {MOST_TABLE_ROWS} rows and {MOST_TABLE_COLUMNS} columns. Open its query to see all{" "}
          {formatCount(result.rowCount)} rows.
        </p>
      )}
    </Scroll>
  );
}

function NumberPicture({ tile, result }: PictureProps): VNode {
  const columns = columnsOf(result.schema);
  const [row = []] = result.values(0, 1);
  const read = (wanted: string): Value | undefined => columns.find(({ name }) => name === wanted)?.read(row);
  const column = columns.find(({ name }) => name === tile.y) ?? columns[0];
  const value = column?.read(row);
  const rule = ruleFor(tile.rules, read);
  const isReadable = typeof value === "number" && (value === 0 || Math.abs(value) >= 0.1);
  return (
    <p class="big-number clip" data-tone={rule?.tone}>
      {rule && <Mark rule={rule} />}
      {isReadable ? formatCount(value) : column && formatValue(value, column.field)}
    </p>
  );
}

function ChartPicture({ tile, result }: PictureProps): VNode {
  const { kind, x, y, series, rules } = tile;
  const spec = useMemo(() => ({ kind: kind === "bar" ? kind : ("line" as const), x, y, series }), [kind, x, y, series]);
  const markOf = useCallback(
    (height: number) => {
      const rule = ruleFor(rules, (column) => (column === y ? height : undefined));
      return rule && { colour: `var(--${rule.tone})`, sign: { bad: "!", warn: "△", good: "✓" }[rule.tone] };
    },
    [rules, y],
  );
  return <Chart rows={result} spec={spec} markOf={markOf} />;
}

export function TilePicture({ tile, data }: { tile: Tile; data: Outcome<QueryResult | undefined> }): VNode {
  const { value: result, error } = data;
  if (error) {
    return (
      <Scroll label="Error" class="padded">
        <Failure error={error} />
      </Scroll>
    );
  }
  if (!result)
    return tile.sql.trim() ? (
      <Loading>Running the query</Loading>
    ) : (
      <p class="empty muted">Choose a table or view, or write a query.</p>
    );
  if (!result.rowCount) return <p class="empty muted">No rows yet. This tile fills in when its query finds some.</p>;
  const Picture = { table: TablePicture, number: NumberPicture, bar: ChartPicture, line: ChartPicture }[tile.kind];
  return (
    <>
      <Picture tile={tile} result={result} />
      {tile.rules.length > 0 && tile.kind !== "number" && tile.kind !== "line" && (
        <div class="legend rule-legend">
          {tile.rules.map((rule) => (
            <span key={describeRule(rule)} data-tone={rule.tone}>
              <Mark rule={rule} />
              {describeRule(rule)}
            </span>
          ))}
        </div>
      )}
    </>
  );
}
