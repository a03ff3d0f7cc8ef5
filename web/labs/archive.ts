// A lab's files as one zip.

import { unzipSync, zipSync } from "fflate";
import type { LabFiles } from "./format.js";

const MOST_BYTES = 100 * 1024 ** 2;

/** What operating systems leave in a folder. */
export const isLitter = (path: string): boolean => /(^|\/)(\.|__MACOSX|Thumbs\.db$|desktop\.ini$)/.test(path);

export function ensureSmall(bytes: number): void {
  if (bytes > MOST_BYTES) throw new Error("A lab's files may take 100 MB in all");
}

/** The folder that holds lab.md may be anywhere in the zip. */
export function unpack(zip: Uint8Array): LabFiles {
  let total = 0;
  const entries = Object.entries(
    unzipSync(zip, {
      filter({ name, size, originalSize }) {
        total += Math.max(size, originalSize);
        ensureSmall(total);
        return !isLitter(name) && !name.endsWith("/");
      },
    }),
  ).map(([path, bytes]) => [path.replaceAll("\\", "/"), bytes as Uint8Array<ArrayBuffer>] as const);
  const folders = entries.flatMap(([path]) => /^(.*\/)?lab\.md$/.exec(path)?.[0].slice(0, -"lab.md".length) ?? []);
  if (folders.length > 1) throw new Error("The zip holds more than one lab. Zip each lab's folder by itself.");
  const [folder = ""] = folders;
  return Object.fromEntries(
    entries.filter(([path]) => path.startsWith(folder)).map(([path, bytes]) => [path.slice(folder.length), bytes]),
  );
}

export const pack = (files: LabFiles): Uint8Array => zipSync(files);

/** The type of the script elements that hold the labs baked into a classroom file. */
export const BAKED_TYPE = "application/x-tabquery-lab";
