// A stored database in a folder: `manifest`, a file for each blob in `blobs/`, and a claim in `locks/`.

import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { mkdir, open, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { invalid, TabqueryError } from "../error.js";
import type { Store } from "../platform.js";
import { type Bytes, NO_BYTES } from "../protocol.js";

const OWN_NAMES = ["manifest", "manifest.new", "blobs", "locks"];
const HOST = encodeURIComponent(hostname());
/** Tells this process from a dead one that had its number, as is usual in containers. */
const STARTED = String(Math.round(performance.timeOrigin));

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

function isLive(claim: string): boolean {
  const [pid, started, , host] = claim.split("+");
  if (host !== HOST) return true;
  if (Number(pid) === process.pid) return started === STARTED;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Every opener files its claim and then looks for others, so two can never both find themselves alone. */
async function lock(folder: string): Promise<() => void> {
  const locks = join(folder, "locks");
  const own = [process.pid, STARTED, randomUUID(), HOST].join("+");
  await mkdir(locks, { recursive: true });
  await writeFile(join(locks, own), "");
  const unlock = () => {
    process.off("exit", unlock);
    rmSync(join(locks, own), { force: true });
  };
  process.on("exit", unlock);
  for (const claim of await readdir(locks)) {
    if (claim === own || claim.startsWith(".")) continue;
    if (isLive(claim)) {
      unlock();
      const message =
        `The storage ${folder} is open in process ${Number.parseInt(claim, 10)}. Close it there first. ` +
        `If that process is gone, delete ${join(locks, claim)}`;
      throw new TabqueryError({ reason: "resourceInUse", message });
    }
    await rm(join(locks, claim), { force: true });
  }
  return unlock;
}

async function writeDurably(path: string, bytes: Bytes): Promise<void> {
  try {
    await writeFile(path, bytes, { flush: true });
  } catch (error) {
    await rm(path, { force: true });
    if (!["ENOSPC", "EDQUOT", "EFBIG"].includes(codeOf(error) ?? "")) throw error;
    const message = `There is no room to write ${path}, so nothing was saved. Drop tables or free some disk space.`;
    throw new TabqueryError({ reason: "resourcesExceeded", message });
  }
}

/** Makes a folder's new names durable. Windows can do without, and cannot open a folder. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

async function readRange(path: string, start: number, end?: number): Promise<Bytes> {
  const handle = await open(path);
  try {
    const bytes = new Uint8Array((end ?? (await handle.stat()).size) - start);
    return bytes.subarray(0, (await handle.read(bytes, 0, bytes.length, start)).bytesRead);
  } finally {
    await handle.close();
  }
}

export async function openFolder(name: string): Promise<Store> {
  const folder = resolve(name);
  const blobs = join(folder, "blobs");
  await mkdir(folder, { recursive: true });
  const present = (await readdir(folder)).filter((entry) => !entry.startsWith("."));
  if (!present.includes("manifest") && present.some((entry) => !OWN_NAMES.includes(entry))) {
    throw invalid(`The folder ${folder} holds other files. Give the database an empty or new folder.`);
  }
  const unlock = await lock(folder);
  await mkdir(blobs, { recursive: true });

  return {
    async readManifest() {
      if (!(await readdir(folder)).includes("manifest")) return NO_BYTES;
      const bytes = new Uint8Array(await readFile(join(folder, "manifest")));
      if (bytes.length === 0) throw invalid(`The storage ${folder} is damaged: its manifest is empty`);
      return bytes;
    },
    keys: () => readdir(blobs),
    read: (key, start, end) =>
      readRange(join(blobs, key), start ?? 0, end).catch((error) => {
        throw codeOf(error) === "ENOENT"
          ? invalid(`The storage ${folder} is damaged: its part ${key} is missing`)
          : error;
      }),
    write: (key, bytes) => writeDurably(join(blobs, key), bytes),
    async writeManifest(bytes) {
      await Promise.all([syncFolder(blobs), writeDurably(join(folder, "manifest.new"), bytes)]);
      await rename(join(folder, "manifest.new"), join(folder, "manifest"));
      await syncFolder(folder);
    },
    async remove(keys) {
      for (const key of keys) await rm(join(blobs, key), { force: true });
    },
    close: async () => unlock(),
  };
}
