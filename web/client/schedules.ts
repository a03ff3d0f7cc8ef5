// Scheduled queries, and the clock that they run on. Both are kept with the database.

import type { Connection } from "./connection.js";
import { type ErrorReason, invalid } from "./error.js";
import type { CallOptions } from "./options.js";
import { send } from "./request.js";

/** A Date, or text as a TIMESTAMP literal has it, in UTC unless it names a zone. */
export type Moment = Date | string;

export interface ScheduleOptions {
  /** Unique in the database. */
  name: string;
  /** A statement or a script. It may use `@run_time` and `@run_date`. */
  query: string;
  /** BigQuery's schedule text, in UTC, such as `every day 09:00`, or `on demand`. `every 24 hours` unless given. */
  schedule?: string;
  /** The table for a SELECT's rows. It may hold `{run_date}` or `{run_time-1h|"%Y%m%d"}`, and end in `$partition`. */
  destination?: string;
  /** For `destination`. WRITE_APPEND unless given. */
  writeDisposition?: "WRITE_APPEND" | "WRITE_TRUNCATE";
  /** The DATE or TIMESTAMP column that partitions a new `destination` by day, or `_PARTITIONTIME`. */
  partitioningField?: string;
  defaultDataset?: string;
  startTime?: Moment;
  endTime?: Moment;
}

export interface Schedule extends Readonly<Omit<ScheduleOptions, "startTime" | "endTime">> {
  readonly schedule: string;
  readonly startTime?: string;
  readonly endTime?: string;
  readonly created: string;
  readonly paused: boolean;
  /** Absent if it is paused, has ended or runs on demand. */
  readonly nextRunTime?: string;
  readonly lastRun?: ScheduleRun;
}

export interface ScheduleRun {
  /** The schedule's name. */
  readonly name: string;
  /** `@run_time`: when it was meant to run. */
  readonly runTime: string;
  /** When it did run. */
  readonly startTime: string;
  readonly state: "SUCCEEDED" | "FAILED";
  readonly error?: { readonly reason: ErrorReason; readonly message: string };
  /** With its templates filled in. */
  readonly destination?: string;
  /** Rows written to the destination, or changed by the last statement. */
  readonly rowCount?: number;
  readonly totalBytesProcessed: number;
  readonly totalBytesBilled: number;
}

/** `setTimeout` overflows past 24 days, and does not count the time that a machine sleeps. */
const LONGEST_WAIT_MS = 60_000;

/**
 * Wakes the engine when a scheduled query is due.
 * @internal
 */
export class Alarm {
  #timer?: ReturnType<typeof setTimeout>;
  #isStopped = false;

  constructor(private readonly connection: Connection) {}

  /** Sends a request that may move the next run, which its reply then tells. */
  async send<T>(options: object): Promise<T> {
    const { reply } = await send<{ value: T; dueInMs: number | null }>(this.connection, "timed", options);
    this.set(reply.dueInMs);
    return reply.value;
  }

  set(dueInMs: number | null): void {
    clearTimeout(this.#timer);
    if (dueInMs === null || this.#isStopped) return;
    const ring = () => this.send({ runDue: {} }).catch(() => this.set(LONGEST_WAIT_MS));
    this.#timer = setTimeout(ring, Math.min(dueInMs, LONGEST_WAIT_MS));
    // In Node, a schedule does not keep the process alive.
    (this.#timer as { unref?: () => void }).unref?.();
  }

  stop(): void {
    this.#isStopped = true;
    this.set(null);
  }
}

function textOf(moment: Moment): string {
  if (!(moment instanceof Date)) return moment;
  if (Number.isNaN(moment.getTime())) throw invalid("The Date is invalid");
  return moment.toISOString();
}

/** Queries that run by themselves while the database is open. A run that fails is recorded, and rejects nothing. */
export class Schedules {
  readonly #connection: Connection;
  readonly #alarm: Alarm;

  /** @internal */
  constructor(connection: Connection, alarm: Alarm) {
    this.#connection = connection;
    this.#alarm = alarm;
  }

  /** With `replace`, a schedule of that name is changed and keeps its history. */
  async create(options: ScheduleOptions, { replace = false } = {}): Promise<Schedule> {
    const [startTime, endTime] = [options.startTime, options.endTime].map((time) => time && textOf(time));
    return this.#alarm.send({ create: { definition: { ...options, startTime, endTime }, replace } });
  }

  async list(): Promise<Schedule[]> {
    return (await send<Schedule[]>(this.#connection, "listSchedules", {})).reply;
  }

  /** The latest 1,000 runs, oldest first. */
  async history(name: string): Promise<ScheduleRun[]> {
    return (await send<ScheduleRun[]>(this.#connection, "listRuns", { name })).reply;
  }

  /** Runs it once, now. */
  run(name: string, options: CallOptions = {}): Promise<ScheduleRun> {
    return this.#alarm.send({ ...options, run: { name } });
  }

  /** Runs it once for each scheduled time from `start` up to, but not including, `end`. */
  async backfill(name: string, start: Moment, end: Moment, options: CallOptions = {}): Promise<ScheduleRun[]> {
    return this.#alarm.send({ ...options, backfill: { name, start: textOf(start), end: textOf(end) } });
  }

  pause(name: string): Promise<Schedule> {
    return this.#alarm.send({ pause: { name, paused: true } });
  }

  resume(name: string): Promise<Schedule> {
    return this.#alarm.send({ pause: { name, paused: false } });
  }

  async remove(name: string): Promise<void> {
    await this.#alarm.send({ remove: { name } });
  }
}

export interface ClockReading {
  readonly now: string;
  /** Whether it has been set or advanced, and so differs from the machine's. */
  readonly isSet: boolean;
  readonly isStopped: boolean;
}

/** The time that CURRENT_TIMESTAMP, modification times, expiry, time travel and schedules follow. */
export class Clock {
  readonly #connection: Connection;
  readonly #alarm: Alarm;

  /** @internal */
  constructor(connection: Connection, alarm: Alarm) {
    this.#connection = connection;
    this.#alarm = alarm;
  }

  async read(): Promise<ClockReading> {
    return (await send<ClockReading>(this.#connection, "readClock", {})).reply;
  }

  /** Jumps to `time` without running the schedules in between. It ticks on from there, unless `stopped`. */
  async set(time: Moment, { stopped = false } = {}): Promise<ClockReading> {
    return this.#alarm.send({ setClock: { time: textOf(time), stopped } });
  }

  /** Moves forward, making each run that falls due on the way at its own time. Gives those runs. */
  advance(milliseconds: number, options: CallOptions = {}): Promise<ScheduleRun[]> {
    return this.#alarm.send({ ...options, advance: { milliseconds } });
  }

  /** Goes back to the machine's time. */
  reset(): Promise<ClockReading> {
    return this.#alarm.send({ setClock: { time: null, stopped: false } });
  }
}
