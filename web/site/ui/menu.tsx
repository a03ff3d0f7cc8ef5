import { ChevronDown, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useId, useRef } from "preact/hooks";
import { moveFocus } from "./keys.js";

export interface MenuItem {
  label: string;
  icon?: LucideIcon;
  action: () => void;
}

interface MenuProps {
  icon: LucideIcon;
  /** The name of a menu that shows only its icon. */
  label?: string;
  items: readonly (MenuItem | false | undefined)[];
  children?: ComponentChildren;
}

export function Menu({ icon: Icon, label, items, children }: MenuProps): VNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);

  /** Opens towards the middle of the window, where there is room. */
  function place(): void {
    if (!button.current || !list.current) return;
    const { left, right, top, bottom } = button.current.getBoundingClientRect();
    const across = left > innerWidth - 260 ? `right: ${innerWidth - right}px` : `left: ${left}px`;
    const down = top > innerHeight * 0.6 ? `bottom: ${innerHeight - top + 4}px` : `top: ${bottom + 4}px`;
    list.current.style.cssText = `${across}; ${down}`;
  }

  return (
    <>
      <button
        ref={button}
        type="button"
        class={`button quiet ${label ? "icon-only" : ""}`}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        popovertarget={id}
        onClick={place}
      >
        <Icon />
        {children}
        {children && <ChevronDown class="muted" />}
      </button>
      <div
        ref={list}
        id={id}
        class="menu"
        role="menu"
        popover="auto"
        onKeyDown={(event) => moveFocus(event, "button", "y")}
      >
        {items
          .filter((item) => !!item)
          .map(({ label, icon: Icon, action }, at) => (
            <button
              key={label}
              type="button"
              role="menuitem"
              autofocus={at === 0}
              onClick={() => {
                list.current?.hidePopover();
                action();
              }}
            >
              {Icon && <Icon class="muted" />}
              {label}
            </button>
          ))}
      </div>
    </>
  );
}
