// What the database holds. Times are ISO 8601 text in UTC, as TIMESTAMP values are.

import type { CallOptions } from "./options.js";
import type { Field } from "./values.js";

export interface Catalog {
  readonly defaultProject: string;
  /** Of all projects, by project and then by name. */
  readonly datasets: readonly DatasetInfo[];
}

export interface DatasetInfo {
  readonly project: string;
  readonly name: string;
  readonly description?: string;
  readonly location: string;
  readonly created: string;
  readonly modified: string;
  readonly tables: readonly TableInfo[];
  readonly routines: readonly RoutineInfo[];
}

export type TableType = "BASE TABLE" | "VIEW" | "MATERIALIZED VIEW" | "EXTERNAL" | "SNAPSHOT" | "CLONE";

export interface TableInfo {
  readonly project: string;
  readonly dataset: string;
  readonly name: string;
  readonly type: TableType;
  readonly description?: string;
  readonly schema: readonly Field[];
  /** 0 for a view or an external table. */
  readonly rowCount: number;
  /** The size by BigQuery's rules: what `SELECT *` processes. */
  readonly logicalBytes: number;
  readonly created: string;
  readonly modified: string;
  readonly expires?: string;
  /** The query of a view or materialized view. */
  readonly query?: string;
  /** The expression after PARTITION BY. */
  readonly partitionBy?: string;
  readonly clusterBy: readonly string[];
  readonly requirePartitionFilter: boolean;
}

export interface TableDetails extends TableInfo {
  /** What the encoded columns take here. */
  readonly storedBytes: number;
  /** Every column and nested field, each before its own fields. */
  readonly columns: readonly ColumnSize[];
  /** Empty unless the table is partitioned. */
  readonly partitions: readonly PartitionInfo[];
  /** Each value as a SQL literal. */
  readonly options: Readonly<Record<string, string>>;
  readonly ddl: string;
}

export interface ColumnSize {
  /** Such as `totals.visits`. */
  readonly path: string;
  /** As SQL writes it. */
  readonly type: string;
  readonly logicalBytes: number;
  /** Absent for a nested field. */
  readonly storedBytes?: number;
}

export interface PartitionInfo {
  /** Such as `20240131` or `__NULL__`. */
  readonly id: string;
  readonly rowCount: number;
  readonly logicalBytes: number;
  readonly modified: string;
}

export interface RoutineInfo {
  readonly name: string;
  readonly type: "FUNCTION" | "AGGREGATE FUNCTION" | "TABLE FUNCTION" | "PROCEDURE";
  readonly language: "SQL" | "JAVASCRIPT";
  readonly created: string;
  readonly ddl: string;
}

export interface PreviewOptions extends CallOptions {
  /** The first row, counted from 0. */
  startIndex?: number;
  /** 100 unless given. */
  maxResults?: number;
}
