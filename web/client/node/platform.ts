import { readFile } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import type { Platform } from "../platform.js";
import { openFolder } from "./store.js";

export const node: Platform = {
  startThread(receive) {
    // The caller's flags, such as --input-type, would change how the worker's source is read.
    const worker = new Worker(WORKER_SOURCE, { eval: true, execArgv: [], resourceLimits: { stackSizeMb: 16 } });
    worker.on("message", receive);
    worker.on("error", (error: Error) => receive({ kind: "crashed", message: error.message }));
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      setBusy: (isBusy) => (isBusy ? worker.ref() : worker.unref()),
      terminate: async () => void (await worker.terminate()),
    };
  },
  openStore: openFolder,
  async compile(address) {
    if (/^https?:/.test(String(address))) return WebAssembly.compile(await (await fetch(address)).arrayBuffer());
    return WebAssembly.compile(await readFile(String(address).startsWith("file:") ? new URL(address) : address));
  },
};
