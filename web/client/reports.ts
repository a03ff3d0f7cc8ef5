// What calls say about their work.

import type { Format } from "./options.js";
import type { Field } from "./values.js";

export interface QueryStats {
  /** By BigQuery's rules. A script's bytes are the sum over its statements. */
  readonly totalBytesProcessed: number;
  readonly totalBytesBilled: number;
  /** Measured in the worker. */
  readonly elapsedMs: number;
  /** Present after INSERT, UPDATE, DELETE and MERGE. */
  readonly numDmlAffectedRows?: number;
  readonly dmlStats?: { insertedRowCount: number; updatedRowCount: number; deletedRowCount: number };
  /** Present after a dry run. That of a script stops at its first IF, loop, CALL or EXECUTE IMMEDIATE. */
  readonly totalBytesProcessedAccuracy?: "PRECISE" | "UPPER_BOUND" | "LOWER_BOUND";
  readonly totalPartitionsProcessed: number;
  /** Each as `project.dataset.table`. */
  readonly referencedTables: readonly string[];
  /** The job's `job_id` in INFORMATION_SCHEMA.JOBS. */
  readonly jobId: string;
  readonly cacheHit: boolean;
  /** BigQuery's name, such as SELECT, CREATE_TABLE or SCRIPT. */
  readonly statementType: string;
}

/** How a source was read, whether by detection or by option. */
export interface Detected {
  readonly format: Format;
  readonly compression?: "GZIP";
  readonly encoding?: string;
  readonly fieldDelimiter?: string;
  /** Rows above the data, with the header. */
  readonly skipLeadingRows?: number;
  readonly hasHeader?: boolean;
  readonly decimalSeparator?: "." | ",";
  /** Decisions worth a look, such as why a column of digits is a STRING. */
  readonly notes: readonly string[];
}

export interface LoadResult {
  /** `project.dataset.table` */
  readonly table: string;
  /** The table's schema after the load. */
  readonly schema: readonly Field[];
  /** Rows loaded. */
  readonly rowCount: number;
  /** Rows skipped under `maxBadRecords`. */
  readonly badRecords: number;
  /** What was wrong with the first few of them. */
  readonly errors: readonly string[];
  readonly detected: Detected;
  readonly elapsedMs: number;
}

export interface FileInfo {
  readonly uri: string;
  readonly sizeBytes: number;
}

/** One of the files that rebuild a dataset in BigQuery. */
export interface ExportedFile {
  readonly name: string;
  readonly content: Blob;
}
