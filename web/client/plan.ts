// How a query ran, as `profile: true` reports it. docs/execution-details.md states what is measured and what is modelled.

import type { Span } from "./error.js";

export interface QueryPlan {
  /** Measured. */
  readonly elapsedMs: number;
  /** Modelled: the time of all virtual slots, added up. */
  readonly totalSlotMs: number;
  /** Modelled. */
  readonly bytesShuffled: number;
  /** Modelled. */
  readonly bytesSpilled: number;
  /** Modelled from measured rows and times. Inputs come before the stages that read them. */
  readonly stages: readonly Stage[];
  /** Measured. The last operator, which gave the result. */
  readonly operators: Operator;
  /** The optimizer rules that changed the plan. */
  readonly rules: readonly OptimizerRule[];
  readonly insights: readonly Insight[];
  /** The names of the fields, here and in `stages`, that come from the slot model. */
  readonly modelled: readonly string[];
}

export interface OptimizerRule {
  /** As `disabledRules` takes it. */
  readonly name: string;
  readonly why: string;
}

type Phase = "wait" | "read" | "compute" | "write";

/** Averages and maxima are over a stage's slots. A ratio divides by the longest time of any slot in any phase. */
export type StageTimes = { readonly [Name in `${Phase}${"Ms" | "Ratio"}${"Avg" | "Max"}`]: number };

/** A part of the plan that BigQuery would run on many slots at once, under BigQuery's field names. */
export interface Stage extends StageTimes {
  readonly id: number;
  /** Such as `S02: Join+`. */
  readonly name: string;
  readonly status: "COMPLETE" | "FAILED" | "CANCELLED";
  readonly inputStages: readonly number[];
  /** From the start of the query, had its slots run side by side. */
  readonly startMs: number;
  readonly endMs: number;
  readonly steps: readonly { readonly kind: string; readonly substeps: readonly string[] }[];
  readonly recordsRead: number;
  readonly recordsWritten: number;
  /** How many slots it has. */
  readonly parallelInputs: number;
  readonly completedParallelInputs: number;
  readonly shuffleOutputBytes: number;
  readonly shuffleOutputBytesSpilled: number;
  readonly slotMs: number;
  /** The records that each slot reads. */
  readonly recordsPerSlot: readonly number[];
  /** The `id` of each operator that works in it. */
  readonly operators: readonly number[];
}

/** One step of a plan. Every figure but `estimatedRows` and `distribution` is measured. */
export interface Operator {
  readonly id: number;
  readonly name: string;
  readonly details: readonly string[];
  /** The SQL that it came from. */
  readonly span: Span | null;
  readonly estimatedRows: number | null;
  /** For a scan, the rows of the chunks that it read. */
  readonly rowsIn: number;
  readonly rowsOut: number;
  /** For a scan, the rows of the chunks that it did not have to read. */
  readonly rowsSkipped: number;
  /** Without the time of its inputs. */
  readonly elapsedMs: number;
  /** Without the memory of its inputs. */
  readonly peakMemoryBytes: number;
  /** For a join: whether its second input would be copied to every slot, or both be shuffled by key. */
  readonly distribution?: "broadcast" | "shuffle";
  /** For a scan of stored tables. */
  readonly scan?: ScanDetails;
  readonly inputs: readonly Operator[];
}

export interface ScanDetails {
  readonly table: string;
  /** Every column of the table, with its logical size in all partitions and shards. */
  readonly columns: readonly { readonly name: string; readonly bytes: number; readonly isRead: boolean }[];
  /** Empty unless the table is partitioned. */
  readonly partitions: readonly ScannedPart[];
  /** Empty unless the table is a wildcard. */
  readonly shards: readonly ScannedPart[];
}

/** A partition or a shard. It was skipped if `rowsRead` is 0. */
export interface ScannedPart {
  readonly name: string;
  readonly rows: number;
  readonly rowsRead: number;
}

export type InsightKind = "joinExplosion" | "skew" | "lateFilter" | "slowUdf" | "slowExpression" | "singleSlot";

/** Something that the run showed to be slow or wasteful. */
export interface Insight {
  readonly kind: InsightKind;
  readonly message: string;
  readonly operator: number;
  readonly stage: number;
  readonly span: Span | null;
  /** The worst keys of an explosion or a skew, worst first. */
  readonly keys: readonly HotKey[];
}

export interface HotKey {
  /** As SQL literals. */
  readonly key: string;
  /** Its rows in each input of the operator. For `skew` they are estimates, and 0 in an input where it is rare. */
  readonly rows: readonly number[];
}
