import type { Signal } from "@preact/signals";
import type { VNode } from "preact";
import { drag } from "./hooks.js";

interface SplitterProps {
  label: string;
  /** The side on which the pane lies whose size this sets. */
  pane: "left" | "above" | "below";
  size: Signal<number>;
  /** What the pane measures, if that is not `size`. */
  shown?: number;
  min: number;
  max: number;
}

const KEY_STEP = 24;

export function Splitter({ label, pane, size, shown = size.value, min, max }: SplitterProps): VNode {
  const resize = (from: number, by: number) => {
    size.value = Math.round(Math.min(Math.max(from + (pane === "below" ? -by : by), min), max));
  };
  return (
    // biome-ignore lint/a11y/useSemanticElements: an <hr> cannot be moved
    <div
      class="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={pane === "left" ? "vertical" : "horizontal"}
      aria-valuenow={shown}
      aria-valuemin={min}
      aria-valuemax={max}
      onPointerDown={(event) => drag(event, (x, y) => resize(shown, pane === "left" ? x : y))}
      onKeyDown={({ key }) => {
        const direction = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
        if (direction) resize(shown, direction * KEY_STEP);
      }}
    />
  );
}
