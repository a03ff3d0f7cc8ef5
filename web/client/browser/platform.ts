import type { Platform } from "../platform.js";
import { openIndexedDb } from "./store.js";

let workerUrl: string | undefined;

export const browser: Platform = {
  startThread(receive) {
    // A classic worker from a Blob starts under every bundler, from another origin and from file://.
    workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
    const worker = new Worker(workerUrl, { name: "tabquery" });
    worker.onmessage = (event) => receive(event.data);
    worker.onerror = (event) => {
      const message =
        event.message ?? "the worker did not start. A Content-Security-Policy must allow `worker-src blob:`";
      receive({ kind: "crashed", message });
    };
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      setBusy() {},
      terminate: async () => worker.terminate(),
    };
  },
  openStore: openIndexedDb,
  compile: async (address) => WebAssembly.compile(await (await fetch(address)).arrayBuffer()),
};
