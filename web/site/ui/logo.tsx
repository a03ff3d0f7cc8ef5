import type { VNode } from "preact";

/** Three columns of a table, inside a tab. index.html has the same drawing as its icon. */
export function Logo(): VNode {
  return (
    <span class="logo row">
      <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden="true">
        <path d="M1 5a4 4 0 0 1 4-4h7l3 4h4a4 4 0 0 1 4 4v10a4 4 0 0 1-4 4H5a4 4 0 0 1-4-4z" fill="#3d5fe0" />
        <path d="M7 10v8m5-5v5m5-7v7" stroke="#fff" stroke-width="2.6" stroke-linecap="round" />
      </svg>
      Tabquery
    </span>
  );
}
