// Draws points with Observable Plot. This module is large, and is fetched with the first chart.

import {
  barY,
  dot,
  gridY,
  line,
  type Markish,
  type PlotOptions,
  plot,
  pointerX,
  ruleY,
  text,
  tip,
} from "@observablehq/plot";
import type { ChartSpec, Point } from "./chart-spec.js";

export interface Drawing {
  readonly spec: ChartSpec;
  readonly points: Point[];
  readonly series: { name: string; colour: string; dashes: string }[];
  readonly width: number;
  readonly height: number;
  /** Singles out the bars of certain heights. */
  readonly markOf?: (y: number) => { colour: string; sign: string } | undefined;
}

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 });
const SYMBOLS = ["circle", "square", "triangle", "diamond", "cross", "star", "wye"] as const;

/** Names along the axis: slanted when they would collide, and thinned out when they still would. */
function nameAxis(points: Point[], width: number): PlotOptions {
  const domain = [...new Set(points.map(({ x }) => String(x)))];
  const short = (name: string) => (name.length > 18 ? `${name.slice(0, 17)}…` : name);
  const longest = Math.max(0, ...domain.map((name) => short(name).length)) * 6.4;
  const room = (width - 70) / domain.length;
  const isSlanted = longest > room - 6;
  const ticks = domain.filter((_, at) => at % Math.ceil(16 / room) === 0);
  const x = { domain, ticks, tickFormat: short, tickRotate: isSlanted ? -35 : 0, tickSize: 0, label: null };
  return isSlanted
    ? { x, marginBottom: 20 + longest * 0.58, marginLeft: Math.max(52, longest * 0.82 - room / 2) }
    : { x };
}

const DAY_MS = 86_400_000;

/** A day either side, if all the points are at one moment and so span no time. */
function aroundOnlyMoment([first, ...others]: Point[]): Date[] | undefined {
  const moment = Number(first?.x);
  if (!(first?.x instanceof Date) || others.some(({ x }) => Number(x) !== moment)) return undefined;
  return [new Date(moment - DAY_MS), new Date(moment + DAY_MS)];
}

export function draw({ spec, points, series, width, height, markOf }: Drawing): Element {
  const channels = { x: "x", y: "y" };
  const isNamed = typeof points[0]?.x === "string";
  const marks: Markish[] = series.flatMap(({ name, colour, dashes }, at) => {
    const own = points.filter((point) => point.series === name);
    const dots = dot(own, { ...channels, fill: colour, r: 2.5, symbol: SYMBOLS[at % SYMBOLS.length] });
    if (spec.kind === "scatter") return [dots];
    if (spec.kind === "bar") {
      const fill = ({ y }: Point) => markOf?.(y)?.colour ?? colour;
      const signs = text(own, {
        ...channels,
        fill,
        text: ({ y }: Point) => markOf?.(y)?.sign,
        dy: -8,
        fontWeight: 700,
      });
      return [barY(own, { ...channels, fill }), signs];
    }
    if (!isNamed) own.sort((a, b) => Number(a.x) - Number(b.x));
    const path = line(own, {
      ...channels,
      stroke: colour,
      strokeWidth: 1.8,
      strokeDasharray: dashes,
      strokeLinecap: "butt",
    });
    return own.length < 40 ? [path, dots] : [path];
  });
  const title = ({ x, y, series }: Point) =>
    [series, `${spec.x}: ${x instanceof Date ? x.toISOString() : x}`, `${spec.y}: ${y}`].filter(Boolean).join("\n");
  const drawn = points.filter((point) => series.some(({ name }) => name === point.series));
  return plot({
    width,
    height,
    marginLeft: 52,
    marginTop: 24,
    marginBottom: 32,
    style: { font: "11px var(--sans)", color: "var(--muted)" },
    color: { type: "identity" },
    x: { label: null, ticks: Math.max(width / 110, 2), domain: aroundOnlyMoment(points) },
    y: { label: spec.y, labelArrow: "none", tickFormat: compact.format, tickSize: 0, nice: true },
    ...(isNamed && nameAxis(points, width)),
    marks: [gridY(), ...marks, ruleY([0], { strokeOpacity: 0.4 }), tip(drawn, pointerX({ ...channels, title }))],
  });
}
