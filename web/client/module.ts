// Turns the `wasm` option, or the engine built into the package, into a compiled module.

import type { OpenOptions } from "./options.js";
import type { Platform } from "./platform.js";

/** Shared by every database, so that code the runtime has optimized for one serves the next. */
let builtIn: Promise<WebAssembly.Module> | undefined;

async function compileBuiltIn(): Promise<WebAssembly.Module> {
  const binary = atob((await import("#packed-engine")).default);
  const packed = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) packed[at] = binary.charCodeAt(at);
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compileStreaming(new Response(unpacked, { headers: { "content-type": "application/wasm" } }));
}

export async function compileEngine(platform: Platform, wasm: OpenOptions["wasm"]): Promise<WebAssembly.Module> {
  if (wasm === undefined) {
    builtIn ??= compileBuiltIn().catch((error) => {
      builtIn = undefined;
      throw error;
    });
    return builtIn;
  }
  if (typeof wasm === "string" || wasm instanceof URL) return platform.compile(wasm);
  return wasm instanceof WebAssembly.Module ? wasm : WebAssembly.compile(wasm);
}
