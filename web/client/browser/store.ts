// A stored database in IndexedDB.

import { invalid, TabqueryError } from "../error.js";
import type { Store } from "../platform.js";
import { type Bytes, NO_BYTES } from "../protocol.js";

const BLOBS = "blobs";
const ROOT = "tabquery";
/** Long enough for a page that is being reloaded to let go. */
const LOCK_WAIT_MS = 2000;

function inUse(name: string): TabqueryError {
  const message = `The storage "${name}" is open in another tab or database. Close it there first.`;
  return new TabqueryError({ reason: "resourceInUse", message });
}

function explain(error: unknown): unknown {
  if (!(error instanceof DOMException) || error.name !== "QuotaExceededError") return error;
  const message = "The browser's storage quota is full, so nothing was saved. Drop tables or free some disk space.";
  return new TabqueryError({ reason: "resourcesExceeded", message });
}

/** Holds a Web Lock until the returned function is called. Pages on plain HTTP have no locks. */
function lock(name: string): Promise<() => void> {
  return new Promise((resolve, reject) => {
    if (!navigator.locks) return resolve(() => {});
    const hold = () => new Promise<void>((release) => resolve(release));
    navigator.locks
      .request(`tabquery:${name}`, { signal: AbortSignal.timeout(LOCK_WAIT_MS) }, hold)
      .catch((error) => reject(error.name === "SecurityError" ? error : inUse(name)));
  });
}

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(explain(request.error));
  });
}

async function connect(name: string): Promise<IDBDatabase> {
  const request = indexedDB.open(name);
  request.onupgradeneeded = () => {
    request.result.createObjectStore(BLOBS);
    request.result.createObjectStore(ROOT);
  };
  const database = await resultOf(request);
  if (database.objectStoreNames.contains(ROOT)) return database;
  database.close();
  throw invalid(`The IndexedDB database "${name}" belongs to another program. Choose another storage name.`);
}

export async function openIndexedDb(name: string): Promise<Store> {
  const unlock = await lock(name);
  const owner = crypto.getRandomValues(new Uint32Array(4)).join();
  let database: IDBDatabase;

  /** Makes a change in one transaction. Where there are no locks, the latest opener alone may write. */
  function change(edit: (blobs: IDBObjectStore, root: IDBObjectStore) => void, durability: IDBTransactionDurability) {
    return new Promise<void>((resolve, reject) => {
      const transaction = database.transaction([BLOBS, ROOT], "readwrite", { durability });
      transaction.oncomplete = () => resolve();
      transaction.onabort = () => reject(explain(transaction.error));
      const root = transaction.objectStore(ROOT);
      const current = root.get("owner");
      current.onsuccess = () =>
        current.result === owner ? edit(transaction.objectStore(BLOBS), root) : reject(inUse(name));
    });
  }

  try {
    database = await connect(name);
    await resultOf(database.transaction(ROOT, "readwrite").objectStore(ROOT).put(owner, "owner"));
  } catch (error) {
    unlock();
    throw error;
  }
  /** IndexedDB reads whole values, and a chunk's columns are asked for one after another. */
  let latest: { key: string; bytes?: Bytes } | undefined;
  const reading = (table: string) => database.transaction(table).objectStore(table);

  return {
    readManifest: async () => (await resultOf(reading(ROOT).get("manifest"))) ?? NO_BYTES,
    keys: async () => (await resultOf(reading(BLOBS).getAllKeys())).map(String),
    async read(key, start, end) {
      if (latest?.key !== key) latest = { key, bytes: await resultOf(reading(BLOBS).get(key)) };
      const { bytes } = latest;
      if (!bytes) throw invalid(`The storage "${name}" is damaged: its part ${key} is missing`);
      return bytes.slice(start, end);
    },
    write: (key, bytes) => change((blobs) => blobs.put(bytes, key), "strict"),
    writeManifest: (bytes) => change((_, root) => root.put(bytes, "manifest"), "strict"),
    remove: (keys) =>
      change((blobs) => {
        for (const key of keys) blobs.delete(key);
      }, "relaxed"),
    async close() {
      database.close();
      unlock();
    },
  };
}
