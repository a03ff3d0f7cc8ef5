// The messages between the caller's thread and the worker. Requests and replies are JSON text that only the
// engine and `Database` read; see engine/warehouse/src/request.rs.

import type { Failure } from "./error.js";

export type Bytes = Uint8Array<ArrayBuffer>;

export interface InputNeed {
  kind: "input";
  start: number;
  length: number;
  /** Promises that no earlier byte is asked for again. */
  isLastUse: boolean;
  /** An earlier piece, to be filled again: new memory costs more to touch than a file does to read. */
  spare?: Bytes;
}

/** Something that only the host can do. The answer is a run of bytes, possibly empty. */
export type Need =
  | InputNeed
  | { kind: "inputSize" }
  | { kind: "sandbox" }
  | { kind: "manifest" }
  | { kind: "blobKeys" }
  | { kind: "blob"; key: string; start?: number; end?: number }
  | { kind: "store"; key: string; bytes: Bytes }
  | { kind: "discard"; keys: string[] }
  | { kind: "commit"; bytes: Bytes }
  | { kind: "output"; bytes: Bytes };

export type Step = Need | { kind: "yield" } | { kind: "done"; reply: string } | { kind: "failed"; failure: string };

/** The engine, compiled or still packed as the build left it. */
export type EngineCode = WebAssembly.Module | { packed: string; isWantedBack: boolean };

export type ToWorker =
  | { kind: "open"; code: EngineCode; settings: string }
  | { kind: "start"; id: number; request: string; isStreamed: boolean; reportsProgress: boolean }
  | { kind: "answer"; id: number; ticket: number; answer: Bytes | Failure }
  | { kind: "cancel"; id: number };

export type FromWorker =
  | { kind: "need"; id: number; ticket: number; need: Need }
  | { kind: "progress"; id: number; completed: number; total: number }
  | { kind: "done"; id: number; reply: string; output: Bytes[] }
  | { kind: "failed"; id: number; failure: Failure }
  | { kind: "compiled"; module: WebAssembly.Module }
  | { kind: "crashed"; message: string };

export const NO_BYTES: Bytes = new Uint8Array();
