// The drawn plan. An edge is as wide as its rows are many, and a box as warm as its time is long.

import { TriangleAlert, X, ZoomIn, ZoomOut } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { QueryPlan, Span } from "tabquery";
import { formatDuration, plural } from "../../shared/format.js";
import { Button, Notice, Scroll } from "../ui/controls.js";
import { useSize } from "../ui/hooks.js";
import { type Layout, layOut, STYLES } from "./layout.js";
import { type Level, nodesOf, type PlanNode } from "./model.js";
import { NodeFacts } from "./node-facts.js";

/** Below this, text is too small to read, and the graph scrolls instead. */
const SMALLEST_FIT = 0.72;
/** Laying out more would stall the page. */
const MOST_BOXES = 200;
/** A larger plan fits in no style, so only one is tried. */
const MOST_FITTED = 50;
const ZOOM_STEP = 1.25;

export interface PlanProps {
  plan: QueryPlan;
  /** Told which parts of the SQL the pointer or the selection is on. */
  onPoint?: (spans: readonly Span[]) => void;
}

export function PlanGraph({ plan, onPoint }: PlanProps): VNode {
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const [level, setLevel] = useState<Level>(plan.stages.length > 1 ? "stages" : "operators");
  const [zoom, setZoom] = useState(1);
  const [picked, setSelected] = useState<PlanNode>();
  const nodes = useMemo(() => nodesOf(plan, level), [plan, level]);
  const layouts = useMemo(
    () =>
      STYLES.slice(0, nodes.length > MOST_FITTED ? 1 : undefined).map((style) =>
        layOut(nodes.slice(-MOST_BOXES), style),
      ),
    [nodes],
  );
  const selected = nodes.find((node) => node === picked);
  const point = (node = selected) => onPoint?.(node?.spans ?? []);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new callback is no reason to point again
  useEffect(() => {
    point();
    return () => onPoint?.([]);
  }, [selected]);

  const fit = (layout: Layout) => Math.min((width - 4) / layout.width, (height - 4) / layout.height, 1);
  // Among those that do not fit, the one to have is the one that needs no scrolling across.
  const merit = (layout: Layout) =>
    fit(layout) >= SMALLEST_FIT ? 1 + fit(layout) : Math.min(width / layout.width, SMALLEST_FIT) + fit(layout) / 10;
  const layout = layouts.reduce((best, other) => (merit(other) > merit(best) ? other : best));
  const scale = Math.max(fit(layout), SMALLEST_FIT) * zoom;
  const longest = Math.max(...nodes.map(({ ms }) => ms), 0.001);
  const mostRows = Math.max(...layout.edges.map(({ rows }) => rows), 1);

  const box = ({ node, x, y }: Layout["boxes"][number]) => (
    <button
      key={node.id}
      type="button"
      class={layout.isFlat ? "plan-node flat" : "plan-node"}
      title={`${node.subtitle}\n${plural(node.rowsOut, "row")} out`.trim()}
      aria-pressed={node === selected}
      style={{
        left: `${x}px`,
        top: `${y}px`,
        width: `${layout.box.width}px`,
        height: `${layout.box.height}px`,
        "--share": `${(node.ms / longest) * 100}%`,
      }}
      onClick={() => setSelected(node === selected ? undefined : node)}
      onPointerEnter={() => point(node)}
      onPointerLeave={() => point()}
      onFocus={() => point(node)}
    >
      <span class="row">
        <b class="clip">{node.title}</b>
        {node.insights.length > 0 && <TriangleAlert role="img" aria-label="Has an insight" />}
      </span>
      <span class="row">
        <span class="clip">{node.subtitle}</span>
        <span class="push">{formatDuration(node.ms)}</span>
      </span>
    </button>
  );

  return (
    <div class="fill plan">
      {nodes.length > MOST_BOXES && (
        <Notice>
          Only the last {MOST_BOXES} of {nodes.length} {level} are drawn. Execution details lists every stage.
        </Notice>
      )}
      <div class="plan-body">
        <div ref={frame} class="fill">
          <Scroll label="Plan graph" class="plan-canvas">
            <div style={{ width: `${layout.width * scale}px`, height: `${layout.height * scale}px` }}>
              <div style={{ scale: String(scale), width: `${layout.width}px`, height: `${layout.height}px` }}>
                <svg width={layout.width} height={layout.height} aria-hidden="true">
                  {layout.edges.map(({ path, rows }) => (
                    <path key={path} d={path} stroke-width={1.25 + 9 * Math.sqrt(rows / mostRows)} />
                  ))}
                  {layout.edges.map(({ path, label, x, y, anchor }) => (
                    <text key={`label ${path}`} x={x} y={y} text-anchor={anchor}>
                      {label}
                    </text>
                  ))}
                </svg>
                {layout.boxes.map(box)}
              </div>
            </div>
          </Scroll>
        </div>
        {selected && (
          <div class="plan-facts fill">
            <div class="row">
              <strong class="clip">{selected.title}</strong>
              <span class="push" />
              <Button icon={X} label="Close details" onClick={() => setSelected(undefined)} />
            </div>
            <Scroll label={`Details of ${selected.title}`}>
              <NodeFacts node={selected} />
            </Scroll>
          </div>
        )}
      </div>
      <div class="pager row">
        <Button
          kind="quiet"
          aria-pressed={level === "stages"}
          disabled={!plan.stages.length}
          onClick={() => setLevel("stages")}
        >
          Stages
        </Button>
        <Button kind="quiet" aria-pressed={level === "operators"} onClick={() => setLevel("operators")}>
          Operators
        </Button>
        <span class="muted clip push">
          Wider edge: more rows. Warmer box: more {level === "stages" ? "slot time (modelled)" : "time (measured)"}.
        </span>
        <Button icon={ZoomOut} label="Zoom out" disabled={zoom < 0.3} onClick={() => setZoom(zoom / ZOOM_STEP)} />
        <Button icon={ZoomIn} label="Zoom in" disabled={zoom > 2} onClick={() => setZoom(zoom * ZOOM_STEP)} />
      </div>
    </div>
  );
}
