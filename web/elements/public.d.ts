// The types of `tabquery/elements`.

import type { QueryPlan } from "tabquery";

export interface TabqueryPlanElement extends HTMLElement {
  /** The `plan` of a query that ran with `profile: true`. Set it to show that plan without running anything. */
  plan: QueryPlan | undefined;
}

declare global {
  interface HTMLElementTagNameMap {
    "tabquery-cell": HTMLElement;
    "tabquery-plan": TabqueryPlanElement;
  }
}
