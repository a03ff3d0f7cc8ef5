// The caller's side of the worker: sends requests, answers the engine's needs, and survives a crash.
//
// Every write asks this thread for its commit. So a cancel takes effect here, at once: the call rejects, and
// its commit will never be granted. Once the commit is granted, a cancel comes too late and is ignored.

import { type Failure, failureOf, invalid, STOPPED, TabqueryError } from "./error.js";
import type { Input } from "./input.js";
import { rememberBuiltIn } from "./module.js";
import type { CallOptions } from "./options.js";
import type { Platform, Store, Thread } from "./platform.js";
import { type Bytes, type EngineCode, type FromWorker, type Need, NO_BYTES } from "./protocol.js";

export interface Call extends CallOptions {
  input?: Input;
  /** Whether a cancel waits for the worker to say how far the job got. */
  isProfiled?: boolean;
  /** Takes each piece of output as it is made. The job waits until the promise resolves. */
  onOutput?: (piece: Bytes) => Promise<void>;
}

export interface Reply<T> {
  reply: T;
  output: Bytes[];
}

interface Pending extends Call {
  isCommitting: boolean;
  isStopping?: boolean;
  settle(outcome: Reply<string> | Failure): void;
}

const CLOSED: Failure = { reason: "stopped", message: "The database is closed" };
const encodeJson = (value: unknown): Bytes => new TextEncoder().encode(JSON.stringify(value));

export class Connection {
  readonly #pending = new Map<number, Pending>();
  #thread?: Thread;
  #store?: Store;
  #code?: EngineCode;
  #nextId = 0;
  #closed?: Promise<void>;
  /** The store's operations run in order, so that a restart or `close` finds none half done. */
  #storeIdle: Promise<unknown> = Promise.resolve();
  /** Resolves when the latest call that began its commit has ended. */
  #commits: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly platform: Platform,
    private readonly settings: string,
  ) {}

  static async open(platform: Platform, code: Promise<EngineCode>, settings: object, storage?: string) {
    const connection = new Connection(platform, JSON.stringify({ ...settings, isStored: storage !== undefined }));
    // The thread starts while the engine is fetched.
    const thread = connection.#startThread();
    try {
      connection.#code = await code;
      if (storage !== undefined) connection.#store = await platform.openStore(storage);
      await connection.#openEngine(connection.#thread === thread ? thread : connection.#startThread());
      return connection;
    } catch (error) {
      await connection.close();
      throw error instanceof TabqueryError ? error : new TabqueryError(failureOf(error));
    }
  }

  /** `request` is JSON text. */
  async send<T>(request: string, call: Call = {}): Promise<Reply<T>> {
    if (this.#closed) throw new TabqueryError(CLOSED);
    if (call.signal?.aborted) throw new TabqueryError(STOPPED);
    if (!this.#thread) this.#restart();
    const { reply, output } = await this.#start(request, call);
    return { reply: JSON.parse(reply), output };
  }

  /** Stops what is running, apart from a commit under way, and frees the worker. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      for (const id of this.#pending.keys()) this.#cancel(id, CLOSED);
      await this.#commits;
      const thread = this.#thread;
      this.#thread = undefined;
      await Promise.all([thread?.terminate(), this.#storeIdle]);
      await this.#store?.close();
    })();
    return this.#closed;
  }

  #startThread(): Thread {
    const thread = this.platform.startThread((message) => {
      if (this.#thread === thread) this.#receive(message, thread);
    });
    this.#thread = thread;
    return thread;
  }

  #openEngine(thread: Thread): Promise<unknown> {
    if (this.#code) thread.post({ kind: "open", code: this.#code, settings: this.settings }, []);
    return this.#start('{"open":{}}', {});
  }

  #restart(): void {
    this.#openEngine(this.#startThread()).catch((error) => this.#abandonThread(failureOf(error)));
  }

  #abandonThread(failure: Failure): void {
    this.#thread?.terminate();
    this.#thread = undefined;
    for (const call of this.#pending.values()) call.settle(failure);
  }

  #start(request: string, call: Call): Promise<Reply<string>> {
    const id = this.#nextId++;
    const cancel = () => this.#cancel(id, STOPPED);
    return new Promise((resolve, reject) => {
      const settle = (outcome: Reply<string> | Failure) => {
        this.#pending.delete(id);
        this.#thread?.setBusy(this.#pending.size > 0);
        call.signal?.removeEventListener("abort", cancel);
        call.input?.close();
        if ("reason" in outcome) reject(new TabqueryError(outcome));
        else resolve(outcome);
      };
      call.signal?.addEventListener("abort", cancel);
      this.#pending.set(id, { ...call, isCommitting: false, settle });
      this.#thread?.setBusy(true);
      this.#thread?.post(
        { kind: "start", id, request, isStreamed: !!call.onOutput, reportsProgress: !!call.onProgress },
        [],
      );
    });
  }

  #cancel(id: number, failure: Failure): void {
    const call = this.#pending.get(id);
    if (!call || call.isCommitting) return;
    this.#thread?.post({ kind: "cancel", id }, []);
    if (call.isProfiled && failure === STOPPED) call.isStopping = true;
    else call.settle(failure);
  }

  #receive(message: FromWorker, thread: Thread): void {
    if (message.kind === "crashed") {
      const loss = this.#store
        ? "Stored data is whole."
        : "This database was held in memory only, so its tables are gone.";
      const text = `Internal error: the engine stopped and will restart. ${loss}\n${message.message}`;
      this.#abandonThread({ reason: "internalError", message: text });
      return;
    }
    if (message.kind === "compiled") {
      rememberBuiltIn(message.module);
      return;
    }
    const { id } = message;
    const call = this.#pending.get(id);
    if (!call) return;
    if (message.kind === "done") call.settle(call.isStopping ? STOPPED : message);
    else if (message.kind === "failed") call.settle(message.failure);
    else if (call.isStopping) return;
    else if (message.kind === "progress") {
      const total = call.input ? call.input.knownSize : message.total;
      call.onProgress?.({ completed: Math.min(message.completed, total ?? Infinity), total });
    } else {
      this.#answer(message.need, call).then(
        (answer) =>
          thread.post({ kind: "answer", id, ticket: message.ticket, answer }, answer.length ? [answer.buffer] : []),
        (error) => thread.post({ kind: "answer", id, ticket: message.ticket, answer: failureOf(error) }, []),
      );
    }
  }

  async #answer(need: Need, call: Pending): Promise<Bytes> {
    switch (need.kind) {
      case "input":
        return (await call.input?.read(need)) ?? NO_BYTES;
      case "inputSize":
        return encodeJson((await call.input?.size()) ?? 0);
      case "sandbox":
        return new TextEncoder().encode((await import("#packed-sandbox")).default);
      case "manifest":
        return this.#withStore((store) => store.readManifest());
      case "blobKeys":
        return encodeJson(await this.#withStore((store) => store.keys()));
      case "blob":
        return this.#withStore((store) => store.read(need.key, need.start, need.end));
      case "output":
        await call.onOutput?.(need.bytes);
        break;
      case "store":
        await this.#withStore((store) => store.write(need.key, need.bytes));
        break;
      case "discard":
        await this.#withStore((store) => store.remove(need.keys));
        break;
      case "commit":
        this.#holdUntilSettled(call);
        if (this.#store) await this.#withStore((store) => store.writeManifest(need.bytes));
    }
    return NO_BYTES;
  }

  #holdUntilSettled(call: Pending): void {
    const { settle } = call;
    call.isCommitting = true;
    this.#commits = new Promise<void>((resolve) => {
      call.settle = (outcome) => {
        settle(outcome);
        resolve();
      };
    });
  }

  #withStore<T>(operation: (store: Store) => Promise<T>): Promise<T> {
    const store = this.#store;
    if (!store) throw invalid("The database has no storage");
    const result = this.#storeIdle.then(() => operation(store));
    this.#storeIdle = result.catch(() => {});
    return result;
  }
}
