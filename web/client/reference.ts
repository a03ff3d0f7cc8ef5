// What the engine says about SQL without running it: its functions and its advice.

import type { Span } from "./error.js";

/** A built-in function or operator. */
export interface FunctionInfo {
  readonly name: string;
  readonly aliases: readonly string[];
  /** Such as `Strings` or `Navigation`. */
  readonly family: string;
  readonly kind: "operator" | "scalar" | "aggregate" | "window";
  /** A sentence or two, with code in backticks. */
  readonly doc: string;
  /** Such as `DIV(INT64, INT64) -> INT64`; docs/functions.md explains the notation. */
  readonly signatures: readonly string[];
  /** An expression, and its value as a literal or `error: ` and part of its message. */
  readonly examples: readonly { readonly sql: string; readonly value: string }[];
}

/** An anti-pattern in a query. */
export interface Finding {
  /** Such as `selectStar`; docs/advisor.md lists them. */
  readonly rule: string;
  /** The advice in a few words. */
  readonly title: string;
  /** What is wrong here and what to do, in two sentences. */
  readonly message: string;
  readonly span: Span;
  /** How many fewer bytes the query would process. Absent if the advice saves none. */
  readonly bytesSaved?: number;
  readonly fix?: Fix;
}

export interface Fix {
  /** The whole text, rewritten. */
  readonly sql: string;
  /** What it changes, as a label for a button. */
  readonly title: string;
  /** Whether it gives the same rows on any data. If not, `message` says how they differ. */
  readonly sameResult: boolean;
}
