// Random tables. Each column draws its own shape, so that storage picks each of its encodings.

export const COLUMNS = {
  id: "INT64",
  i: "INT64",
  j: "INT64",
  f: "FLOAT64",
  n: "NUMERIC",
  s: "STRING",
  t: "STRING",
  d: "DATE",
  b: "BOOL",
  a: "ARRAY",
};

const SMALL_SIZES = [0, 1, 2, 3, 7, 20, 40, 63, 64, 65];
/** Around the edges of batches, of a scan's spans and of chunks. */
const LARGE_SIZES = [300, 300, 300, 300, 300, 300, 1100, 1100, 2048, 4095, 4096, 4097, 8200, 16385, 65537];
const WORDS = ["", "a", "A", "ab", "b", "abc", "é", "a b", "a%", "_", "zz", "abcdefgh", "abcdefghi", "日本", "0", "12"];
const EXTREMES = [2n ** 63n - 1n, -(2n ** 63n), 2n ** 31n, 2n ** 32n, -1n, 0n, 255n, 256n, 65535n, 65536n];

/** Each makes a function from a row's number to its value. Floats are quarters, so that their sums are exact. */
const SHAPES = {
  INT64: (random) => [
    () => random.below(4),
    () => random.below(12) - 3,
    () => random.below(300),
    (row) => row >> 1,
    () => 1000 * random.below(9),
    () => random.pick([3, 5, 1_000_000_007, -77_000_000_001, random.below(2 ** 40)]),
    () => random.pick(EXTREMES),
  ],
  FLOAT64: (random) => [() => random.below(5), () => (random.below(40) - 10) / 4, () => random.below(2 ** 34) / 4],
  NUMERIC: (random) => [() => `${random.below(6)}`, () => `${random.below(20) - 5}.${random.below(100)}`],
  STRING: (random) => [
    () => random.pick(WORDS.slice(0, 4)),
    () => random.pick(WORDS),
    () => random.pick(WORDS) + random.pick(WORDS),
    (row) => `${random.pick(WORDS)}-long-enough-to-span-words-${row}`,
  ],
  DATE: (random) =>
    [4, 70, 9000].map((days) => () => new Date(Date.UTC(2023, 11, 30 + random.below(days))).toISOString().slice(0, 10)),
  BOOL: (random) => [() => random.chance(0.5), () => random.chance(0.02)],
  ARRAY: (random) => [() => Array.from({ length: random.below(4) }, () => random.below(6))],
};

function column(random, type) {
  const shape = random.pick(SHAPES[type](random));
  const constant = random.chance(0.05) ? shape(0) : undefined;
  const nulls = type === "ARRAY" ? 0 : random.pick([0, 0, 0, 0, 0.02, 0.2, 0.2, 0.6, random.chance(0.3) ? 1 : 0]);
  return (row) => (random.chance(nulls) ? null : (constant ?? shape(row)));
}

export function randomTables(random) {
  return [
    random.pick(random.chance(0.4) ? LARGE_SIZES : SMALL_SIZES),
    random.pick(SMALL_SIZES),
    random.pick([5, 30, 300]),
  ].map((size, at) => {
    const makers = Object.entries(COLUMNS).map(([name, type]) => [
      name,
      name === "id" ? (row) => row : column(random, type),
    ]);
    const rows = Array.from({ length: size }, (_, row) =>
      Object.fromEntries(makers.map(([name, make]) => [name, make(row)])),
    );
    return { name: `t${at}`, rows };
  });
}
