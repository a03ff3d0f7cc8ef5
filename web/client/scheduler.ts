// Runs in the worker: steps the engine's jobs in turn, and carries their needs to the caller's thread.
//
// Writes run one at a time, in the order given. A read starts once the writes before it have ended, takes its
// snapshot in its first step, and from then on shares the thread with every other running job.

import { Engine, initSync, type Job } from "#bindings";
import { type Failure, failureOf, STOPPED } from "./error.js";
import type { Bytes, FromWorker, InputNeed, Need, ToWorker } from "./protocol.js";
import { NO_BYTES } from "./protocol.js";
import { Sandbox } from "./sandbox.js";
import { unpack } from "./unpack.js";

const STEP_MS = 10;
const PROGRESS_INTERVAL_MS = 50;

type Start = Extract<ToWorker, { kind: "start" }>;
type Post = (message: FromWorker, transfer: ArrayBuffer[]) => void;

interface Running {
  job: Job;
  isCancelled: boolean;
  sandbox?: Sandbox;
  /** What waits for each answer, by the ticket of its need. */
  waiting: Map<number, (answer: Bytes | Failure) => void>;
  /** Where the last piece of input ended, and the next piece if it has been asked for. */
  inputEnd?: number;
  ahead?: { length: number; answer: Promise<Bytes | Failure> };
  /** The engine has its own copy of this by the time that it needs another. */
  lastPiece?: Bytes;
}

/** Returns the worker's message handler. `pause` must let waiting messages in. */
export function schedule(post: Post, pause: () => Promise<void>): (message: ToWorker) => void {
  let engine: Engine;
  let writesSoFar: Promise<void> = Promise.resolve();
  let hasCrashed = false;
  let ticket = 0;
  let quickJs: WebAssembly.Module | undefined;
  /** The job that is being stepped. */
  let current: Running | undefined;
  const running = new Map<number, Running>();

  // After a trap the engine's memory may be inconsistent, so nothing may touch it again.
  function crash(error: unknown): void {
    if (!hasCrashed) post({ kind: "crashed", message: (error instanceof Error && error.stack) || String(error) }, []);
    hasCrashed = true;
  }

  function fail(id: number, { job, isCancelled }: Running, failure: Failure): void {
    const plan = job.abandon(isCancelled);
    post({ kind: "failed", id, failure: plan ? { ...failure, plan: JSON.parse(plan) } : failure }, []);
  }

  function ask(id: number, need: Need, state: Running): Promise<Bytes | Failure> {
    return new Promise((resolve) => {
      state.waiting.set(++ticket, resolve);
      const given = "bytes" in need ? need.bytes : need.kind === "input" && need.spare;
      post({ kind: "need", id, ticket, need }, given ? [given.buffer] : []);
    });
  }

  /** Input that is read in order is asked for one piece early, so that it travels while the engine works. */
  async function askInput(id: number, need: InputNeed, state: Running): Promise<Bytes | Failure> {
    const [isInOrder, ahead] = [need.start === state.inputEnd, state.ahead];
    [state.inputEnd, state.ahead] = [need.start + need.length, undefined];
    // A source takes one read at a time, so even an early piece that is of no use is waited for.
    const early = await ahead?.answer;
    if (state.isCancelled) return NO_BYTES;
    const answer = early && isInOrder && ahead?.length === need.length ? early : await ask(id, need, state);
    if (isInOrder && answer instanceof Uint8Array && answer.length === need.length && !state.isCancelled) {
      const next = { ...need, start: need.start + need.length, spare: state.lastPiece };
      [state.ahead, state.lastPiece] = [{ length: need.length, answer: ask(id, next, state) }, answer];
    }
    return answer;
  }

  async function satisfy(id: number, need: Need, state: Running): Promise<Bytes | Failure> {
    if (need.kind === "sandbox") return startSandbox(id, state).catch(failureOf);
    if (need.kind === "inputSize") await state.ahead?.answer;
    if (state.isCancelled) return NO_BYTES;
    return need.kind === "input" ? askInput(id, need, state) : ask(id, need, state);
  }

  /** QuickJS is fetched once, when a job first needs it. */
  async function startSandbox(id: number, state: Running): Promise<Bytes | Failure> {
    if (!quickJs) {
      const packed = await ask(id, { kind: "sandbox" }, state);
      if (state.isCancelled || !(packed instanceof Uint8Array)) return packed;
      quickJs = unpack(new TextDecoder().decode(packed));
    }
    if (!state.sandbox || state.sandbox.isBroken) state.sandbox = await Sandbox.start(quickJs);
    return NO_BYTES;
  }

  async function drive(job: Job, { id, isStreamed, reportsProgress }: Start, state: Running): Promise<void> {
    const output: Bytes[] = [];
    let sliceEnd = performance.now() + STEP_MS;
    let nextReport = 0;
    while (!state.isCancelled && !hasCrashed) {
      current = state;
      const step = job.step(sliceEnd - performance.now());
      current = undefined;
      if (reportsProgress && (performance.now() >= nextReport || step.kind === "done")) {
        nextReport = performance.now() + PROGRESS_INTERVAL_MS;
        post({ kind: "progress", id, completed: job.completed, total: job.total }, []);
      }
      if (step.kind === "done") {
        const buffers = output.map((piece) => piece.buffer);
        return post({ kind: "done", id, reply: step.reply, output }, buffers);
      }
      if (step.kind === "failed") return fail(id, state, JSON.parse(step.failure));
      if (step.kind === "output" && !isStreamed) {
        output.push(step.bytes);
        job.answer(NO_BYTES);
        if (performance.now() < sliceEnd) continue;
      }
      if (step.kind === "yield" || (step.kind === "output" && !isStreamed)) {
        await pause();
      } else {
        const answer = await satisfy(id, step, state);
        if (hasCrashed) return;
        if (answer instanceof Uint8Array) job.answer(answer);
        else job.refuse(answer.reason, answer.message);
      }
      sliceEnd = performance.now() + STEP_MS;
    }
  }

  function start(message: Start): void {
    const job = engine.start(message.request);
    const state: Running = { job, isCancelled: false, waiting: new Map() };
    running.set(message.id, state);
    const ended = writesSoFar
      .then(() => drive(job, message, state))
      .then(() => {
        running.delete(message.id);
        if (!hasCrashed) job.free();
      })
      .catch(crash);
    if (job.writes) writesSoFar = ended;
  }

  function handle(message: ToWorker): void {
    if (message.kind === "open") {
      const { code } = message;
      const module = "packed" in code ? unpack(code.packed) : code;
      initSync({ module });
      if ("packed" in code && code.isWantedBack) post({ kind: "compiled", module }, []);
      engine = new Engine(message.settings, (program, rows) => current?.sandbox?.call(program, rows));
    } else if (message.kind === "start") {
      start(message);
    } else {
      const state = running.get(message.id);
      if (state && message.kind === "cancel") {
        state.isCancelled = true;
        fail(message.id, state, STOPPED);
        for (const resume of state.waiting.values()) resume(NO_BYTES);
      } else if (message.kind === "answer") {
        state?.waiting.get(message.ticket)?.(message.answer);
        state?.waiting.delete(message.ticket);
      }
    }
  }

  return (message) => {
    try {
      if (!hasCrashed) handle(message);
    } catch (error) {
      crash(error);
    }
  };
}
