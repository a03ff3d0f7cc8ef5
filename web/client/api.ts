// What both entries export besides `open`.

export type * from "./catalog.js";
export type { Database, Files } from "./database.js";
export { type ErrorReason, type Span, TabqueryError } from "./error.js";
export type * from "./options.js";
export { type Sql, sql, type Typed, typed } from "./parameters.js";
export type * from "./plan.js";
export type * from "./reference.js";
export type * from "./reports.js";
export type { QueryResult, RowBatch } from "./result.js";
export type { Clock, ClockReading, Moment, Schedule, ScheduleOptions, ScheduleRun, Schedules } from "./schedules.js";
export type * from "./values.js";
