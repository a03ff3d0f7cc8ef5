import type { QueryPlan } from "./plan.js";

/** Why a call failed: BigQuery's own reasons, `unsupported` for valid GoogleSQL that is not built, or `internalError`. */
export type ErrorReason =
  | "invalidQuery"
  | "invalid"
  | "notFound"
  | "duplicate"
  | "resourceInUse"
  | "resourcesExceeded"
  | "bytesBilledLimitExceeded"
  | "stopped"
  | "unsupported"
  | "internalError";

/** UTF-16 offsets: `sql.slice(start, end)` is the text meant. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** An error as plain data, because `postMessage` drops the class and custom fields of an Error. */
export interface Failure {
  readonly reason: ErrorReason;
  readonly message: string;
  readonly span?: Span;
  readonly plan?: QueryPlan;
}

/** What every failed call rejects with. */
export class TabqueryError extends Error {
  override readonly name = "TabqueryError";
  readonly reason: ErrorReason;
  /** Present when SQL text is at fault. */
  declare readonly span?: Span;
  /** With `profile: true`, how far the query got. */
  declare readonly plan?: QueryPlan;

  constructor({ reason, message, span, plan }: Failure) {
    super(message);
    this.reason = reason;
    if (span) this.span = span;
    if (plan) this.plan = plan;
  }
}

/** @internal */
export const STOPPED: Failure = {
  reason: "stopped",
  message: "Job execution was cancelled: User requested cancellation",
};

/** @internal */
export const invalid = (message: string): TabqueryError => new TabqueryError({ reason: "invalid", message });

/** @internal */
export function failureOf(error: unknown): Failure {
  if (error instanceof TabqueryError) return { reason: error.reason, message: error.message };
  return { reason: "invalid", message: error instanceof Error ? error.message : String(error) };
}
