// Runs JavaScript functions in QuickJS, which has no way to the page, storage, files or network. Each job has an
// instance of its own, which the garbage collector frees whole. engine/warehouse/src/javascript is the caller.

import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSRuntime,
} from "quickjs-emscripten-core";
import type { Failure } from "./error.js";

const CALL_LIMIT_MS = 5000;
const MEMORY_MIB = 128;
const PAGES_PER_MIB = 16;
/** Small enough that QuickJS notices before the worker's own stack runs out. */
const STACK_BYTES = 256 << 10;

const exceeded = (cause: string): Failure => ({
  reason: "resourcesExceeded",
  message: `Resources exceeded during query execution: ${cause}`,
});

export class Sandbox {
  /** After a failure of the instance as a whole, its state cannot be trusted. */
  isBroken = false;
  readonly #functions = new Map<string, [QuickJSContext, QuickJSHandle]>();
  #deadline = 0;

  private constructor(private readonly runtime: QuickJSRuntime) {
    runtime.setMaxStackSize(STACK_BYTES);
    runtime.setInterruptHandler(() => performance.now() > this.#deadline);
  }

  static async start(wasmModule: WebAssembly.Module): Promise<Sandbox> {
    // QuickJS's own memory limit does not hold, but that of its WebAssembly memory does.
    const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MIB, maximum: MEMORY_MIB * PAGES_PER_MIB });
    // Without `locateFile`, its loader would ask for `import.meta`, which a classic worker lacks.
    const options = { wasmModule, wasmMemory, locateFile: () => "" };
    return new Sandbox((await newQuickJSWASMModuleFromVariant(newVariant(variant, options))).newRuntime());
  }

  /** Calls the async function that `program` evaluates to. Throws a `Failure`. */
  call(program: string, message: string): string {
    this.#deadline = performance.now() + CALL_LIMIT_MS;
    try {
      return this.#call(program, message);
    } catch (thrown) {
      this.isBroken = true;
      if (performance.now() > this.#deadline) throw exceeded(`UDF timed out after ${CALL_LIMIT_MS / 1000} seconds`);
      const text = thrown instanceof Error ? `${thrown.name}: ${thrown.message}` : String(thrown);
      if (/out of memory|: null$/.test(text)) throw exceeded(`UDF out of memory, of which it has ${MEMORY_MIB} MiB,`);
      throw { reason: "invalidQuery", message: text } satisfies Failure;
    }
  }

  #call(program: string, message: string): string {
    let compiled = this.#functions.get(program);
    if (!compiled) {
      const context = this.runtime.newContext();
      compiled = [context, context.unwrapResult(context.evalCode(program, "udf.js", { type: "global" }))];
      this.#functions.set(program, compiled);
    }
    const [context, run] = compiled;
    const called = context.newString(message).consume((text) => context.callFunction(run, context.undefined, text));
    return context.unwrapResult(called).consume((promise) => {
      this.runtime.executePendingJobs().unwrap();
      const state = context.getPromiseState(promise);
      if (state.type === "pending") throw new Error("The Promise that it returned never settles");
      return context.unwrapResult(state).consume((reply) => context.getString(reply));
    });
  }
}
