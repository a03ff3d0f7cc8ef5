// A table of any size. Only the cells in view are decoded and drawn.

// biome-ignore-all lint/a11y/useSemanticElements: cells are placed by hand, which table elements do not allow
// biome-ignore-all lint/a11y/useFocusableInteractive: the grid keeps the focus, and names its active cell
// biome-ignore-all lint/a11y/useKeyWithClickEvents: the grid handles the keys for all its cells

import type { VNode } from "preact";
import { useId, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Value } from "tabquery";
import { formatCount, formatValue, isNumeric, typeName } from "../../shared/format.js";
import { drag, useSize } from "../ui/hooks.js";
import { type Column, columnsOf, previewOf, type Rows } from "./columns.js";
import { Inspector } from "./inspector.js";

const ROW = 26;
const HEADER = 40;
/** Browsers cap an element's height. Past this, one pixel of scrolling moves the rows by more than one. */
const TALLEST = 8_000_000;
const CHARACTER = 7.3;
const PADDING = 24;

function naturalWidth({ name, field, read }: Column, sample: Value[][]): number {
  const longest = Math.max(...sample.map((row) => previewOf(read(row), field).length));
  const characters = Math.max(name.length + 1, typeName(field).length, longest, 6);
  return Math.min(Math.ceil(characters * CHARACTER) + PADDING, Math.max(360, name.length * CHARACTER + PADDING));
}

const clamp = (value: number, max: number): number => Math.max(0, Math.min(value, max));

/** `firstRow` is how many rows come before these, for their numbers. */
export function Grid({ rows, label, firstRow = 0 }: { rows: Rows; label: string; firstRow?: number }): VNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(scroller);
  const columns = useMemo(() => columnsOf(rows.schema), [rows]);
  const natural = useMemo(() => {
    const sample = [...rows.values(0, 40), ...rows.values(Math.max(rows.rowCount - 10, 40), rows.rowCount)];
    return columns.map((column) => naturalWidth(column, sample));
  }, [rows, columns]);
  const [resized, setResized] = useState<Record<string, number>>({});
  const [scroll, setScroll] = useState({ top: 0, left: 0 });
  const [active, setActive] = useState<{ row: number; column: number }>();
  const [isInspecting, setInspecting] = useState(false);
  // biome-ignore lint/correctness/useExhaustiveDependencies: new rows start at the top
  useLayoutEffect(() => {
    scroller.current?.scrollTo(0, 0);
    setActive(undefined);
  }, [rows]);

  const gutter = Math.max(formatCount(firstRow + rows.rowCount).length * CHARACTER + PADDING, 46);
  let fullWidth = gutter;
  const placed = columns.map((column, at) => {
    const size = resized[column.name] ?? natural[at] ?? 0;
    fullWidth += size;
    return { ...column, at, size, left: fullWidth - size };
  });
  const inView = placed.filter(({ left, size }) => left + size > scroll.left - 200 && left < scroll.left + width + 200);

  const fullHeight = rows.rowCount * ROW + HEADER;
  const scrollHeight = Math.min(fullHeight, TALLEST);
  const scale = fullHeight > TALLEST ? (fullHeight - height) / (TALLEST - height) : 1;
  const top = clamp(scroll.top * scale, fullHeight - height);
  const first = Math.floor(top / ROW);
  const last = first + Math.ceil(height / ROW);
  const shown = useMemo(() => rows.values(first, last), [rows, first, last]);

  const activeColumn = active && placed[active.column];
  const activeValue = () => (active && activeColumn?.read(rows.values(active.row, active.row + 1)[0] ?? [])) ?? null;
  const isActiveDrawn = activeColumn && active.row >= first && active.row < last && inView.includes(activeColumn);

  function activate(wantedRow: number, wantedColumn: number): void {
    const [row, column] = [clamp(wantedRow, rows.rowCount - 1), placed[clamp(wantedColumn, placed.length - 1)]];
    if (!column || !rows.rowCount) return;
    setActive({ row, column: column.at });
    const lowest = (row + 1) * ROW + HEADER - height;
    scroller.current?.scrollTo(
      Math.min(Math.max(scroll.left, column.left + column.size - width), column.left - gutter),
      Math.min(Math.max(top, lowest), row * ROW) / scale,
    );
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { row, column } = active ?? { row: first, column: 0 };
    const page = Math.floor((height - HEADER) / ROW);
    const isFar = event.ctrlKey || event.metaKey;
    const actions: Record<string, (() => void) | false | undefined> = {
      ArrowDown: () => activate(active ? row + 1 : row, column),
      ArrowUp: () => activate(row - 1, column),
      ArrowRight: () => activate(row, active ? column + 1 : column),
      ArrowLeft: () => activate(row, column - 1),
      PageDown: () => activate(row + page, column),
      PageUp: () => activate(row - page, column),
      Home: () => activate(isFar ? 0 : row, 0),
      End: () => activate(isFar ? Infinity : row, Infinity),
      Enter: !isFar && (() => setInspecting(!isInspecting)),
      Escape: isInspecting && (() => setInspecting(false)),
      c:
        isFar && activeColumn && (() => navigator.clipboard?.writeText(formatValue(activeValue(), activeColumn.field))),
    };
    const action = actions[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  const place = ({ left, size }: { left: number; size: number }) => ({
    left: `${left - scroll.left}px`,
    width: `${size}px`,
  });
  const gutterStyle = { width: `${gutter}px` };

  return (
    <div class="grid-frame">
      <div
        ref={scroller}
        class="grid"
        role="grid"
        tabIndex={0}
        aria-label={label}
        aria-readonly
        aria-rowcount={rows.rowCount + 1}
        aria-colcount={columns.length + 1}
        aria-activedescendant={isActiveDrawn ? `${id}-${active.row}-${active.column}` : undefined}
        onKeyDown={onKeyDown}
        onScroll={({ currentTarget }) => setScroll({ top: currentTarget.scrollTop, left: currentTarget.scrollLeft })}
      >
        <div style={{ width: `${fullWidth}px`, minWidth: "100%", height: `${scrollHeight}px` }}>
          <div class="grid-window" style={{ width: `${width}px`, height: `${Math.min(height, scrollHeight)}px` }}>
            <div class="grid-row grid-header" role="row" aria-rowindex={1}>
              <div class="grid-gutter" role="columnheader" style={gutterStyle}>
                Row
              </div>
              {inView.map((column) => (
                <div
                  key={column.at}
                  class={isNumeric(column.field) ? "number" : undefined}
                  role="columnheader"
                  aria-colindex={column.at + 2}
                  title={column.name}
                  style={place(column)}
                >
                  <b>{column.name}</b>
                  <small>{typeName(column.field)}</small>
                  <span
                    class="grid-resizer"
                    onPointerDown={(event) =>
                      drag(event, (x) => setResized({ ...resized, [column.name]: Math.max(column.size + x, 48) }))
                    }
                  />
                </div>
              ))}
            </div>
            {shown.map((values, offset) => {
              const row = first + offset;
              const style = { top: `${HEADER + row * ROW - top}px` };
              return (
                <div key={row} class="grid-row" role="row" aria-rowindex={row + 2} style={style}>
                  <div class="grid-gutter" role="rowheader" style={gutterStyle}>
                    {formatCount(firstRow + row + 1)}
                  </div>
                  {inView.map((column) => {
                    const value = column.read(values);
                    return (
                      <div
                        key={column.at}
                        id={`${id}-${row}-${column.at}`}
                        class={`${isNumeric(column.field) ? "number" : ""} ${value === null ? "null" : ""}`}
                        role="gridcell"
                        aria-colindex={column.at + 2}
                        aria-selected={active?.row === row && active.column === column.at}
                        style={place(column)}
                        onClick={() => {
                          setActive({ row, column: column.at });
                          if (Array.isArray(value) || column.field.type === "JSON") setInspecting(true);
                        }}
                        onDblClick={() => setInspecting(true)}
                      >
                        {Array.isArray(value) && <span class="badge">{value.length}</span>}
                        {previewOf(value, column.field)}
                      </div>
                    );
                  })}
                </div>
              );
            })}
          </div>
        </div>
      </div>
      {isInspecting && activeColumn && (
        <Inspector
          column={activeColumn}
          row={firstRow + active.row}
          value={activeValue()}
          onClose={() => setInspecting(false)}
        />
      )}
    </div>
  );
}
