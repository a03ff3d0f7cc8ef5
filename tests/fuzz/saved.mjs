// Damage to a saved database. Its checksums are mended, or nothing behind them would be reached.

import { crc32 } from "node:zlib";
import { damageBinary, overwrite, pick, splice } from "./mutate.mjs";

const HEADER_BYTES = 12;
export const MANIFEST = 2n ** 64n - 1n;

/** The blobs and the manifest of a saved file, by number. */
export function partsOf(file) {
  const parts = new Map();
  for (let at = HEADER_BYTES; at < file.length;) {
    const end = at + 16 + Number(file.readBigUInt64LE(at + 8));
    parts.set(file.readBigUInt64LE(at), file.subarray(at + 16, end));
    at = end;
  }
  return parts;
}

const numbers = (...values) => Buffer.from(BigUint64Array.from(values, BigInt).buffer);

export function fileOf(parts) {
  const frames = [...parts].flatMap(([id, bytes]) => [numbers(id, bytes.length), bytes]);
  return Buffer.concat([parts.get(MANIFEST).subarray(0, HEADER_BYTES), ...frames]);
}

/** The index of a changed blob. A column is listed there by its end and its checksum. */
function mendIndex(original, before, after) {
  const index = Buffer.from(original);
  for (let at = 0, start = 0; at + 16 <= index.length && start < before.length; at++) {
    const end = index.readUInt32LE(at);
    if (end > start && end <= before.length && index.readUInt32LE(at + 8) === crc32(before.subarray(start, end))) {
      index.writeUInt32LE(crc32(after.subarray(start, end)), at + 8);
      start = end;
    }
  }
  return index;
}

/** Removes one value of a JSON document, or puts another in its place. */
function changeValue(random, root) {
  const places = [];
  JSON.stringify(root, function (key, value) {
    places.push([this, key]);
    return value;
  });
  const [owner, key] = pick(random, places);
  const kin = places.filter(([other, name]) => name === key || other === owner);
  const [donor, donorKey] = pick(random, kin);
  if (typeof owner[key] === "number") owner[key] = pick(random, [0, -1, owner[key] + 1, 2 ** 31, 2 ** 62, -(2 ** 62)]);
  else if (random(3)) owner[key] = structuredClone(donor[donorKey]);
  else if (Array.isArray(owner)) owner.splice(Number(key), 1);
  else delete owner[key];
}

/** Changes one part. `change` is given its number and bytes, and the manifest's JSON. */
export function forge(original, id, change) {
  const parts = new Map(original);
  const stored = parts.get(MANIFEST);
  const manifest = JSON.parse(stored.subarray(HEADER_BYTES + 4));
  const [indexId] = Object.keys(manifest.indexes).map(BigInt);
  parts.set(id, change(parts.get(id), manifest));
  if (id < indexId) parts.set(indexId, mendIndex(parts.get(indexId), original.get(id), parts.get(id)));
  if (manifest.indexes) manifest.indexes[indexId] = crc32(parts.get(indexId));
  const json = (id === MANIFEST && parts.get(id)) || Buffer.from(JSON.stringify(manifest));
  const checksum = numbers(crc32(json)).subarray(0, 4);
  return parts.set(MANIFEST, Buffer.concat([stored.subarray(0, HEADER_BYTES), checksum, json]));
}

export function damageParts(random, parts) {
  const ids = [...parts.keys()];
  const id = pick(random, [MANIFEST, ids.at(-2), pick(random, ids.slice(0, -2))]);
  return forge(parts, id, (bytes, manifest) => {
    if (id !== MANIFEST) return overwrite(random, bytes);
    return random(8) ? changeValue(random, manifest) : splice(random, JSON.stringify(manifest));
  });
}

export const damageFile = (random, file) =>
  random(8) ? fileOf(damageParts(random, partsOf(file))) : damageBinary(random, file);
