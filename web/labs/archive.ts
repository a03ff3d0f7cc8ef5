// A lab's files as one zip, and bytes as text.

import { unzipSync, zipSync } from "fflate";
import type { LabFiles } from "./format.js";

const MOST_BYTES = 100 * 1024 ** 2;
const PIECE = 0x8000;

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

export function toBase64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += PIECE) text += String.fromCharCode(...bytes.subarray(at, at + PIECE));
  return btoa(text);
}

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/** The type of the script elements that hold the labs baked into a classroom file. */
export const BAKED_TYPE = "application/x-tabquery-lab";
