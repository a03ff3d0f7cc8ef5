import { ChartColumn } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Field } from "tabquery";
import { Empty, Notice } from "../ui/controls.js";
import { SelectField } from "../ui/fields.js";
import { useAsync, useSize } from "../ui/hooks.js";
import { type ChartSpec, chartColumns, pointsOf, suggestChart } from "./chart-spec.js";
import type { Rows } from "./columns.js";
import type { Drawing } from "./plot.js";

/** Series differ in both, so that colour is not the only signal. */
const COLOURS = [
  "#4f74e8",
  "#e07b2a",
  "#1fa187",
  "#c455b8",
  "#a08a1c",
  "#3aa0d1",
  "#dd5a62",
  "#7f8aa0",
  "#6aa835",
  "#8e6be0",
];
const DASHES = ["none", "7 3", "2 2", "9 2 2 2", "4 4", "12 3", "1 4", "6 2 1 2 1 2", "3 6", "14 2 4 2"];

export function Chart(props: { rows: Rows; spec: ChartSpec; markOf?: Drawing["markOf"] }): VNode {
  const { rows, spec, markOf } = props;
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const library = useAsync(() => import("./plot.js"), []);
  const data = useMemo(() => pointsOf(rows, spec), [rows, spec]);
  const series = useMemo(
    () => (data?.series ?? []).map((name, at) => ({ name, colour: COLOURS[at] ?? "", dashes: DASHES[at] ?? "" })),
    [data],
  );
  const draw = library.value?.draw;
  useLayoutEffect(() => {
    if (!draw || !data || !width) return;
    const svg = draw({ spec, points: data.points, series, width, height, markOf });
    svg.setAttribute("aria-hidden", "true");
    frame.current?.append(svg);
    return () => svg.remove();
  }, [draw, data, spec, series, width, height, markOf]);

  return (
    <>
      {!data && <Notice kind="warning">The result no longer has the columns of this chart. Choose others.</Notice>}
      {library.error && <Notice kind="error">The chart could not be fetched. Reload the page.</Notice>}
      <div ref={frame} class="chart" role="img" aria-label={`A ${spec.kind} chart of ${spec.y} by ${spec.x}`} />
      {(series[0]?.name || data?.note) && (
        <div class="legend">
          {series.map(
            ({ name, colour, dashes }) =>
              name && (
                <span key={name}>
                  <svg width="24" height="4" aria-hidden="true">
                    <path d="M0 2H24" stroke={colour} stroke-width="2.5" stroke-dasharray={dashes} />
                  </svg>
                  {name}
                </span>
              ),
          )}
          {data?.note}
        </div>
      )}
    </>
  );
}

interface AxesProps {
  schema: readonly Field[];
  spec: ChartSpec;
  onChange: (changes: Partial<ChartSpec>) => void;
}

export function AxesFields({ schema, spec, onChange }: AxesProps): VNode {
  const { all, numeric } = chartColumns(schema);
  return (
    <>
      <SelectField label="X axis" options={all} value={spec.x} onChange={(x) => onChange({ x })} />
      <SelectField label="Y axis" options={numeric} value={spec.y} onChange={(y) => onChange({ y })} />
      {spec.kind !== "bar" && (
        <SelectField
          label="Series"
          options={[["", "None"], ...all]}
          value={spec.series ?? ""}
          onChange={(series) => onChange({ series })}
        />
      )}
    </>
  );
}

/** A chart of a result, with the controls that choose it. */
export function ChartView({ rows }: { rows: Rows }): VNode {
  const [changes, setChanges] = useState<Partial<ChartSpec>>({});
  const spec = useMemo(() => ({ ...suggestChart(rows.schema), ...changes }), [rows, changes]);
  const change = (more: Partial<ChartSpec>) => setChanges({ ...changes, ...more });
  if (!spec.y) {
    return (
      <Empty icon={ChartColumn} title="Nothing to chart">
        A chart needs a column of numbers. Add one, such as COUNT(*), and run the query again.
      </Empty>
    );
  }
  return (
    <>
      <div class="toolbar">
        <SelectField<ChartSpec["kind"]>
          label="Chart type"
          options={[
            ["bar", "Bar"],
            ["line", "Line"],
            ["scatter", "Scatter"],
          ]}
          value={spec.kind}
          onChange={(kind) => change({ kind })}
        />
        <AxesFields schema={rows.schema} spec={spec} onChange={change} />
      </div>
      <Chart rows={rows} spec={spec} />
    </>
  );
}
