// What differs between a browser and Node.

import type { Bytes, FromWorker, ToWorker } from "./protocol.js";

export interface Thread {
  post(message: ToWorker, transfer: ArrayBuffer[]): void;
  /** Whether the thread should keep the process alive. */
  setBusy(isBusy: boolean): void;
  terminate(): Promise<void>;
}

/**
 * A stored database: blobs that never change once written, and one manifest that names those in use.
 * Replacing the manifest is the commit. Only one `Store` at a time may have a given storage open.
 */
export interface Store {
  /** Empty if nothing was ever committed. */
  readManifest(): Promise<Bytes>;
  keys(): Promise<string[]>;
  read(key: string, start?: number, end?: number): Promise<Bytes>;
  write(key: string, bytes: Bytes): Promise<void>;
  /** Atomic, and durable together with every blob written before it. */
  writeManifest(bytes: Bytes): Promise<void>;
  remove(keys: string[]): Promise<void>;
  close(): Promise<void>;
}

export interface Platform {
  startThread(receive: (message: FromWorker) => void): Thread;
  openStore(name: string): Promise<Store>;
  compile(address: string | URL): Promise<WebAssembly.Module>;
}
