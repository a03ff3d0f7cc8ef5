// Finds the engine for a worker: the `wasm` option, or the copy built into the package.

import type { OpenOptions } from "./options.js";
import type { Platform } from "./platform.js";
import type { EngineCode } from "./protocol.js";

/** Once a worker has handed over the built-in engine, later ones share it, with the code optimized so far. */
let builtIn: WebAssembly.Module | undefined;
let timesAsked = 0;

export function rememberBuiltIn(module: WebAssembly.Module): void {
  builtIn = module;
}

export async function findEngine(platform: Platform, wasm: OpenOptions["wasm"]): Promise<EngineCode> {
  if (wasm === undefined) {
    // Taking a module over holds this thread up, so a program that opens one database is spared that.
    const isWantedBack = timesAsked++ > 0;
    return builtIn ?? { packed: (await import("#packed-engine")).default, isWantedBack };
  }
  if (typeof wasm === "string" || wasm instanceof URL) return platform.compile(wasm);
  return wasm instanceof WebAssembly.Module ? wasm : WebAssembly.compile(wasm);
}
