import { h, render, type VNode } from "preact";

/** A message of the engine's, with what it puts in backticks set as code. */
export function Prose({ text }: { text: string }): VNode {
  return <>{text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", null, part) : part))}</>;
}

/** An element for one of the editor's tooltips, which are drawn outside the page's own tree. */
export function tooltipOf(content: VNode): HTMLElement {
  const element = Object.assign(document.createElement("div"), { className: "tooltip-text" });
  render(content, element);
  return element;
}
