import { Graph, layout } from "@dagrejs/dagre";
import { formatCompact } from "../../shared/format.js";
import type { PlanNode } from "./model.js";

/** The ways to draw a plan, for a pane that is wide, middling or narrow. A flat box has one line. */
export const STYLES = [
  { isAcross: true, isFlat: false, box: { width: 140, height: 44 } },
  { isAcross: false, isFlat: true, box: { width: 236, height: 27 } },
  { isAcross: false, isFlat: false, box: { width: 124, height: 44 } },
] as const;

export interface Layout {
  readonly width: number;
  readonly height: number;
  readonly isFlat: boolean;
  readonly box: { width: number; height: number };
  /** Top left corners. */
  readonly boxes: readonly { node: PlanNode; x: number; y: number }[];
  readonly edges: readonly {
    path: string;
    rows: number;
    label: string;
    x: number;
    y: number;
    anchor: "start" | "end";
  }[];
}

/** Places a plan so that its rows flow to the right, or downwards. */
export function layOut(nodes: readonly PlanNode[], { isAcross, isFlat, box }: (typeof STYLES)[number]): Layout {
  const graph = new Graph();
  const spacing = isAcross ? { rankdir: "LR", ranksep: 54, nodesep: 14 } : { rankdir: "TB", ranksep: 28, nodesep: 12 };
  graph.setGraph({ ...spacing, edgesep: 8, marginx: 14, marginy: 10 });
  for (const { id } of nodes) graph.setNode(id, { ...box });
  const links = nodes.flatMap((to) => nodes.filter(({ id }) => to.inputs.includes(id)).map((from) => ({ from, to })));
  for (const { from, to } of links) graph.setEdge(from.id, to.id, {});
  layout(graph);

  const edges = links.map(({ from, to }) => {
    const [a, b] = [graph.node(from.id), graph.node(to.id)];
    const [dx, dy] = isAcross ? [box.width / 2, 0] : [0, box.height / 2];
    const start = { x: a.x + dx, y: a.y + dy };
    const end = { x: b.x - dx, y: b.y - dy };
    // An edge that passes other boxes follows dagre's points beside them. Every second one is level with a box.
    const between: { x: number; y: number }[] = graph.edge(from.id, to.id).points.slice(1, -1);
    const stops = between
      .filter((_, at) => at % 2)
      .flatMap(({ x, y }) => [
        { x: x - dx, y: y - dy },
        { x: x + dx, y: y + dy },
      ]);
    let last = start;
    let path = `M${start.x} ${start.y}`;
    for (const next of [...stops, end]) {
      const [x, y] = [(last.x + next.x) / 2, (last.y + next.y) / 2];
      path += isAcross ? `C${x} ${last.y} ${x} ${next.y}` : `C${last.x} ${y} ${next.x} ${y}`;
      path += ` ${next.x} ${next.y}`;
      last = next;
    }
    // The count stands on the side that the edge bends away from.
    const next = stops[0] ?? end;
    const isBent = isAcross ? next.y < start.y - 1 : next.x > start.x + 1;
    const label = isAcross
      ? { x: start.x + 4, y: start.y + (isBent ? 17 : -9), anchor: "start" as const }
      : { x: start.x + (isBent ? -10 : 10), y: start.y + 14, anchor: isBent ? ("end" as const) : ("start" as const) };
    return { path, rows: from.rowsOut, label: formatCompact(from.rowsOut), ...label };
  });
  const boxes = nodes.map((node) => {
    const { x, y } = graph.node(node.id);
    return { node, x: x - box.width / 2, y: y - box.height / 2 };
  });
  return { width: graph.graph().width ?? 0, height: graph.graph().height ?? 0, isFlat, box, boxes, edges };
}
