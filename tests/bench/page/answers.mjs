// Compares answers. Each function gives the first difference, or nothing.

function difference(ours, theirs, isSame) {
  if (ours.length !== theirs.length) return `${ours.length} rows, not ${theirs.length}`;
  const at = ours.findIndex((row, at) => !row.every((value, column) => isSame(value, theirs[at][column], column)));
  return at < 0 ? undefined : `row ${at + 1} is ${ours[at].join("|")}, not ${theirs[at].join("|")}`;
}

const isClose = (a, b, relative, absolute) =>
  Math.abs(Number(a) - Number(b)) <= relative * Math.abs(Number(b)) + absolute;

/** Sums of floats depend on the order of their terms, so numbers need only agree to nine digits. */
export function differenceFromDuckDb(ours, theirs) {
  const isNumber = (value) => typeof value === "number" || typeof value === "bigint";
  return difference(ours, theirs, (a, b) => a === b || (a !== null && isNumber(b) && isClose(a, b, 1e-9, 1e-9)));
}

/** The reference answers are text, rounded to cents at each step. */
export function differenceFromReference(ours, { rows, keyUnit }) {
  return difference(ours, rows, (value, text, column) => {
    if (keyUnit && column === 0) return Math.floor(value / keyUnit) === Number(text);
    if (typeof value === "string") return value.trim() === text;
    return text.includes(".") ? isClose(value, text, 1e-7, 0.0051) : `${value}` === text;
  });
}
