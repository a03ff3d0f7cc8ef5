import { Graph, layout } from "@dagrejs/dagre";
import { formatCompact } from "../../shared/format.js";
import type { PlanNode } from "./model.js";

export const NODE = { width: 148, height: 44 };

export interface Layout {
  readonly width: number;
  readonly height: number;
  /** Top left corners. */
  readonly boxes: readonly { node: PlanNode; x: number; y: number }[];
  readonly edges: readonly { path: string; rows: number; label: string; x: number; y: number }[];
}

/** Places a plan so that its rows flow to the right, or downwards. */
export function layOut(nodes: readonly PlanNode[], isAcross: boolean): Layout {
  const graph = new Graph();
  const spacing = isAcross ? { rankdir: "LR", ranksep: 56, nodesep: 14 } : { rankdir: "TB", ranksep: 32, nodesep: 12 };
  graph.setGraph({ ...spacing, edgesep: 8, marginx: 14, marginy: 14 });
  for (const { id } of nodes) graph.setNode(id, { ...NODE });
  const links = nodes.flatMap((to) => nodes.filter(({ id }) => to.inputs.includes(id)).map((from) => ({ from, to })));
  for (const { from, to } of links) graph.setEdge(from.id, to.id, {});
  layout(graph);

  const edges = links.map(({ from, to }) => {
    const [a, b] = [graph.node(from.id), graph.node(to.id)];
    const [dx, dy] = isAcross ? [NODE.width / 2, 0] : [0, NODE.height / 2];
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
    const label = isAcross ? { x: start.x + 5, y: start.y - 9 } : { x: start.x + 10, y: start.y + 12 };
    return { path, rows: from.rowsOut, label: formatCompact(from.rowsOut), ...label };
  });
  const boxes = nodes.map((node) => {
    const { x, y } = graph.node(node.id);
    return { node, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  return { width: graph.graph().width ?? 0, height: graph.graph().height ?? 0, boxes, edges };
}
