// Every change that a learner makes to a lab's database, as calls that can be made again. A lab's database is never
// stored: replaying the journal resumes it, repeats the work on a second seed, and grades a submission.

import type { Database, QueryResult } from "tabquery";
import * as z from "zod/mini";
import { fromBase64, toBase64 } from "../shared/base64.js";
import { isUri } from "../shared/names.js";
import { isHarmlessScript, statementsOf } from "../shared/read-only.js";

const CALLS = [
  "query",
  "load",
  "files.put",
  "files.remove",
  "schedules.create",
  "schedules.run",
  "schedules.backfill",
  "schedules.pause",
  "schedules.resume",
  "schedules.remove",
  "clock.advance",
] as const;
type Call = (typeof CALLS)[number];

export const CHANGE = z.object({ call: z.enum(CALLS), args: z.array(z.unknown()) });
export type Change = z.output<typeof CHANGE>;

/** Where a call has its options, if they can hold a signal. */
const OPTIONS_AT: Partial<Record<Call, number>> = {
  query: 1,
  load: 2,
  "files.put": 2,
  "schedules.run": 1,
  "schedules.backfill": 3,
  "clock.advance": 1,
};
const MOST_UPLOADED_BYTES = 10 * 1024 ** 2;

type Method = (...args: unknown[]) => Promise<unknown>;
/** A file of the file store goes by its address, so that each seed reads its own. */
type StoredSource = { uri: string } | { base64: string };

const takesSource = (call: Call): boolean => call === "load" || call === "files.put";

async function storable(source: unknown): Promise<StoredSource> {
  if (source instanceof File && isUri(source.name)) return { uri: source.name };
  const blob = new Blob([source as BlobPart]);
  if (blob.size > MOST_UPLOADED_BYTES)
    throw new Error("A lab keeps files of up to 10 MB with your progress. Load larger ones outside the lab.");
  return { base64: toBase64(new Uint8Array(await blob.arrayBuffer())) };
}

export async function replay(db: Database, { call, args }: Change, signal?: AbortSignal): Promise<void> {
  const given = [...args];
  if (takesSource(call)) {
    const source = args[1] as StoredSource;
    given[1] = "uri" in source ? await db.files.get(source.uri) : fromBase64(source.base64);
  }
  const at = OPTIONS_AT[call];
  if (at) given[at] = { ...(args[at] as object), profile: undefined, signal };
  const [first = "", second] = call.split(".");
  const owner = second ? Reflect.get(db, first) : db;
  await (owner[second ?? first] as Method)(...given);
}

/** `db`, with each change that it makes also given to `record`. */
export function recorded(db: Database, record: (change: Change) => void): Database {
  async function make(call: Call, method: Method, args: unknown[]): Promise<unknown> {
    const kept = takesSource(call) ? args.with(1, await storable(args[1])) : args;
    const withoutSignal = (key: string, value: unknown) => (key === "signal" ? undefined : value);
    const note = () => record({ call, args: JSON.parse(JSON.stringify(kept, withoutSignal)) });
    if (call !== "query") {
      const value = await method(...args);
      note();
      return value;
    }
    const [sql, { dryRun, destination } = {}] = args as [string, { dryRun?: boolean; destination?: string }?];
    const mayWrite = !dryRun && (!!destination || !isHarmlessScript(sql));
    try {
      const result = (await method(...args)) as QueryResult;
      if (mayWrite) note();
      return result;
    } catch (error) {
      // A script that fails keeps what its earlier statements did.
      if (mayWrite && statementsOf(sql).length > 1 && (error as { reason?: string }).reason !== "stopped") note();
      throw error;
    }
  }
  const watch = <T extends object>(target: T, prefix: string): T =>
    new Proxy(target, {
      get(_, key) {
        const member = Reflect.get(target, key);
        if (key === "files" || key === "schedules" || key === "clock") return watch(member as object, `${key}.`);
        if (typeof member !== "function") return member;
        const method = member.bind(target);
        const call = CALLS.find((call) => call === `${prefix}${String(key)}`);
        return call ? (...args: unknown[]) => make(call, method, args) : method;
      },
    });
  return watch(db, "");
}
