import type { VNode } from "preact";
import { remembered } from "../ui/remembered.js";
import { Splitter } from "../ui/splitter.js";
import { ShellPane } from "./shell-pane.js";

const height = remembered("shell-height", 220);

/** The shell pane, below whatever comes before it. */
export function ShellDock({ onClose }: { onClose: () => void }): VNode {
  return (
    <>
      <Splitter
        label="Height of the shell"
        pane="below"
        size={height}
        min={100}
        max={Math.max(innerHeight - 260, 220)}
      />
      <div class="shell-dock" style={{ height: `${height.value}px` }}>
        <ShellPane onClose={onClose} />
      </div>
    </>
  );
}
