// Seeded damage to bytes.

/** Gives a function that draws a whole number below its argument. */
export function randomOf(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (limit) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) % Math.max(limit, 1);
  };
}

export const pick = (random, items) => items[random(items.length)];

const EDGES = ["00", "01", "7f", "80", "ff", "0000", "ffff", "00000000", "ffffff7f", "ffffffff", "feffffff07"].map(
  (hex) => Buffer.from(hex, "hex"),
);

const WORDS =
  String.raw`" ' , ; | : \ { } [ ] ( ) < > - + . / 0 -1 00 24 31 60 1e999 9223372036854775807 99999999999999999999
  null true NaN é 😀 \ud800 \u0000 9999-12-31 0000-01-01 23:59:60 PM Feb UTC RECORD REPEATED RANGE ARRAY< every of to`
    .split(/\s+/)
    .concat(" ", "\n", "\r", "\t")
    .map((word) => Buffer.from(word));

/** Changes a few bytes and keeps the length, so that the offsets in a binary file still hold. */
export function overwrite(random, original) {
  const bytes = Buffer.from(original);
  for (let left = 1 + random(3); left > 0; left--) {
    // Headers and footers hold most of the structure.
    const near = random(1 + random(bytes.length));
    const at = pick(random, [near, bytes.length - 1 - near, random(bytes.length)]);
    const way = random(4);
    if (way === 0) bytes[at] ^= 1 << random(8);
    else if (way === 1) bytes[at] += random(9) - 4;
    else if (way === 2) bytes[at] = random(256);
    else pick(random, EDGES).copy(bytes, Math.max(at, 0));
  }
  return bytes;
}

/** Removes, repeats and replaces runs of bytes. */
export function splice(random, original) {
  let bytes = Buffer.from(original);
  for (let left = 1 + random(4); left > 0; left--) {
    const [at, from] = [random(bytes.length + 1), random(bytes.length)];
    const piece = bytes.subarray(from, from + random(24));
    const word = pick(random, WORDS);
    const added = pick(random, [
      [],
      [word],
      [word],
      [piece],
      Array(random(8) ? 2 : 200).fill(random(2) ? word : piece),
    ]);
    const removed = random(40) ? pick(random, [0, 1, random(8)]) : bytes.length;
    bytes = Buffer.concat([bytes.subarray(0, at), ...added, bytes.subarray(at + removed)]);
  }
  return bytes;
}

export const damageText = (random, bytes) => (random(8) ? splice : overwrite)(random, bytes);
export const damageBinary = (random, bytes) => (random(8) ? overwrite : splice)(random, bytes);
