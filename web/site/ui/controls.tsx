// Buttons, notices and other small parts that every view uses.

import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { Progress } from "tabquery";

export interface ButtonProps {
  kind?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
  title?: string;
  type?: "button" | "submit";
  disabled?: boolean;
  "aria-pressed"?: boolean;
  onClick?: () => void;
  children?: ComponentChildren;
}

export function Button({ kind, icon: Icon, label, children, ...rest }: ButtonProps): VNode {
  const look = label ? "quiet icon-only" : (kind ?? "");
  return (
    <button type="button" class={`button ${look}`} aria-label={label} title={label} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

const NOTICE_ICONS = { info: Info, success: CircleCheck, warning: TriangleAlert, error: CircleAlert };

export function Notice(props: { kind?: keyof typeof NOTICE_ICONS; children: ComponentChildren }): VNode {
  const { kind = "info", children } = props;
  const Icon = NOTICE_ICONS[kind];
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do next. */
  children: ComponentChildren;
  actions?: ComponentChildren;
}

export function Empty({ icon: Icon, title, children, actions }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon />
      <strong>{title}</strong>
      <p>{children}</p>
      {actions && <div class="row wrap">{actions}</div>}
    </div>
  );
}

export const Spinner = (): VNode => <LoaderCircle class="spin" />;

export function Loading({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="empty" role="status">
      <Spinner />
      <p>{children}</p>
    </div>
  );
}

export function ProgressBar({ progress, label }: { progress: Progress | undefined; label: string }): VNode {
  const { completed = 0, total = 0 } = progress ?? {};
  const isKnown = completed > 0 && completed < total;
  // Separate keys, because a <progress> that has had a value never turns indeterminate again.
  return isKnown ? (
    <progress key="known" aria-label={label} value={completed} max={total} />
  ) : (
    <progress key="unknown" aria-label={label} />
  );
}

/** A bar beside a figure. It adds nothing for a screen reader. */
export function Meter({ share }: { share: number }): VNode {
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: share > 0 ? `max(2px, ${Math.min(share, 1) * 100}%)` : "0" }} />
    </span>
  );
}

/** Names with their values. Those without a value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  const given = Object.entries(facts).filter(([, value]) => value !== undefined && value !== "" && value !== false);
  return (
    <dl class="facts">
      {given.flatMap(([name, value]) => [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>])}
    </dl>
  );
}

export function Figure(props: { name: string; note?: string; children: ComponentChildren }): VNode {
  return (
    <div>
      <dt>
        {props.name} {props.note && <span class="badge">{props.note}</span>}
      </dt>
      <dd>{props.children}</dd>
    </div>
  );
}

/** A region that scrolls, which a keyboard must be able to reach. */
export function Scroll(props: { label: string; class?: string; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: arrow keys scroll only what has the focus
    // biome-ignore lint/a11y/useSemanticElements: a section with a name would be a landmark
    <div class={`scroll ${props.class ?? ""}`} role="group" aria-label={props.label} tabIndex={0}>
      {props.children}
    </div>
  );
}
