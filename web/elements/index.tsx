// The entry `tabquery/elements`: importing it defines <tabquery-cell> and <tabquery-plan>. On a server it does nothing.

import { render } from "preact";
import type { QueryPlan } from "tabquery";
import { queryOf } from "./session.js";
import { QueryBox } from "./views.js";

/** elements.css with its imports. The build supplies it. */
declare const ELEMENT_STYLES: string;

function define(): void {
  const styles = new CSSStyleSheet();
  styles.replaceSync(ELEMENT_STYLES);

  class QueryElement extends HTMLElement {
    readonly #root = this.attachShadow({ mode: "open" });
    /** The parser may add the element's children after it is connected. */
    readonly #children = new MutationObserver(() => this.draw());

    connectedCallback(): void {
      this.#root.adoptedStyleSheets = [styles];
      this.#children.observe(this, { childList: true, characterData: true, subtree: true });
      this.draw();
    }

    disconnectedCallback(): void {
      this.#children.disconnect();
      render(null, this.#root);
    }

    protected draw(): void {
      const viewer = this instanceof PlanElement ? this : undefined;
      if (this.isConnected)
        render(<QueryBox element={this} sql={queryOf(this)} isPlanViewer={!!viewer} plan={viewer?.plan} />, this.#root);
    }
  }

  class PlanElement extends QueryElement {
    #plan?: QueryPlan;

    constructor() {
      super();
      // A plan that was set before this class was defined hides its accessors.
      this.#plan = Object.getOwnPropertyDescriptor(this, "plan")?.value;
      Reflect.deleteProperty(this, "plan");
    }

    get plan(): QueryPlan | undefined {
      return this.#plan;
    }

    set plan(plan: QueryPlan | undefined) {
      this.#plan = plan;
      this.draw();
    }
  }

  customElements.define("tabquery-cell", QueryElement);
  customElements.define("tabquery-plan", PlanElement);
}

if (globalThis.customElements && !customElements.get("tabquery-cell")) define();
