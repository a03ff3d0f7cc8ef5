import { type Signal, useSignal } from "@preact/signals";
import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { moveFocus } from "./keys.js";

interface TabsProps {
  label: string;
  /** Panels by name. Only the chosen one is drawn. */
  panels: Record<string, (() => ComponentChildren) | false | undefined>;
  /** The name of the chosen tab, where several rows of tabs move together. */
  choice?: Signal<string>;
  /** Shown at the end of the row of tabs. */
  aside?: ComponentChildren;
}

export function Tabs({ label, panels, choice, aside }: TabsProps): VNode {
  const id = useId();
  const own = useSignal("");
  const wanted = choice ?? own;
  const names = Object.keys(panels).filter((name) => panels[name]);
  const chosen = names.includes(wanted.value) ? wanted.value : (names[0] ?? "");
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
              onClick={() => {
                wanted.value = name;
              }}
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
