import type { ComponentChildren, VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { moveFocus } from "./keys.js";

interface TabsProps {
  label: string;
  /** Panels by name. Only the chosen one is drawn. */
  panels: Record<string, (() => ComponentChildren) | false | undefined>;
  /** Shown at the end of the row of tabs. */
  aside?: ComponentChildren;
}

export function Tabs({ label, panels, aside }: TabsProps): VNode {
  const id = useId();
  const [wanted, choose] = useState("");
  const names = Object.keys(panels).filter((name) => panels[name]);
  const chosen = names.includes(wanted) ? wanted : (names[0] ?? "");
  const panel = panels[chosen];
  return (
    <div class="fill">
      <div class="tabbar">
        <div
          class="tablist"
          role="tablist"
          aria-label={label}
          onKeyDown={(event) => moveFocus(event, "[role=tab]", "x")?.click()}
        >
          {names.map((name) => (
            <button
              key={name}
              type="button"
              role="tab"
              aria-selected={name === chosen}
              aria-controls={id}
              tabIndex={name === chosen ? 0 : -1}
              onClick={() => choose(name)}
            >
              {name}
            </button>
          ))}
        </div>
        {aside && <div class="row push">{aside}</div>}
      </div>
      <div key={chosen} class="fill" id={id} role="tabpanel" aria-label={chosen}>
        {panel ? panel() : null}
      </div>
    </div>
  );
}
