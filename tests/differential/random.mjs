// Seeded choices.

export function seeded(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((Math.imul(mixed ^ (mixed >>> 7), 0x2c1b3c6d) ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  const pick = (items) => items[below(items.length)];
  return {
    below,
    pick,
    chance: (share) => next() < share,
    /** Calls one of the functions. */
    oneOf: (...makers) => pick(makers.filter(Boolean))(),
    several: (most, make) => Array.from({ length: 1 + below(most) }, (_, at) => make(at)),
  };
}
