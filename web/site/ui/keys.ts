/** Moves the focus among `selector`'s matches for Home, End and two arrow keys, and gives what now has it. */
export function moveFocus(event: KeyboardEvent, selector: string, axis: "x" | "y"): HTMLElement | undefined {
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(selector)];
  const at = items.indexOf(event.target as HTMLElement);
  const [back, forward] = axis === "x" ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  const to = { [back]: Math.max(at, 0) - 1, [forward]: (at + 1) % items.length, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  const item = items.at(to);
  item?.focus();
  return item;
}

export const RUN_KEYS = /Mac|iP/.test(globalThis.navigator?.platform ?? "") ? "⌘ Enter" : "Ctrl+Enter";
