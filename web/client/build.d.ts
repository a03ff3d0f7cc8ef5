// What the build supplies. See scripts/client.mjs.

/** The worker, bundled as a classic script. */
declare const WORKER_SOURCE: string;

/** The module of engine/unpack, in base64. */
declare const UNPACKER: string;

declare module "#packed-engine" {
  /** The wasm module, compressed with Zstandard, in base64. */
  const packed: string;
  export default packed;
}

declare module "#packed-sandbox" {
  /** QuickJS, packed as the engine is. */
  const packed: string;
  export default packed;
}

/** The surface of engine/wasm. */
declare module "#bindings" {
  export function initSync(input: { module: WebAssembly.Module }): void;

  export class Engine {
    constructor(settings: string, sandbox: (program: string, message: string) => string | undefined);
    start(request: string): Job;
  }

  export class Job {
    readonly writes: boolean;
    readonly completed: number;
    readonly total: number;
    step(budgetMs: number): import("./protocol.js").Step;
    answer(bytes: Uint8Array): void;
    refuse(reason: string, message: string): void;
    abandon(isCancelled: boolean): string | undefined;
    free(): void;
  }
}
