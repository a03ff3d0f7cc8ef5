// Runs inside the sandbox. Converts values between the engine's JSON and what BigQuery gives a function.

// biome-ignore lint/correctness/noUnusedVariables: the engine appends the call.
function runner(libraries, parameters, result, code) {
  const SLICE_MS = 50;
  const { parse, stringify } = JSON;
  const now = Date.now;
  const orNull = (convert) => (value) => (value === null || value === undefined ? null : convert(value));
  const same = (value) => value;

  const decimal = (text) => (/^-?\d+$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text);
  const READERS = {
    FLOAT64: Number,
    NUMERIC: decimal,
    BIGNUMERIC: decimal,
    DATE: (ms) => new Date(ms),
    TIMESTAMP: ([ms, microseconds]) => Object.defineProperty(new Date(ms), "microseconds", { value: microseconds }),
    JSON: parse,
  };

  function reader(type) {
    if (typeof type === "string") return type in READERS ? orNull(READERS[type]) : same;
    if (!type.fields) {
      const element = reader(type[0]);
      return element === same ? same : orNull((items) => items.map(element));
    }
    const fields = type.fields.map(([name, inner]) => [name, reader(inner)]);
    return orNull((items) => Object.fromEntries(fields.map(([name, read], at) => [name, read(items[at])])));
  }

  const moment = (cut) => (value) => (value instanceof Date ? cut(value.toISOString(), value) : String(value));
  const WRITERS = {
    BOOL: (value) => String(Boolean(value)),
    INT64: (value) =>
      String(Number.isFinite(value) ? BigInt(Math.round(value)) : typeof value === "boolean" ? Number(value) : value),
    FLOAT64: (value) => String(Number(value)),
    STRING: (value) => String(value).toWellFormed(),
    DATE: moment((text) => text.slice(0, 10)),
    DATETIME: moment((text) => text.slice(0, -1)),
    TIMESTAMP: moment((text, date) => `${text.slice(0, -1)}${String(date.microseconds ?? 0).padStart(3, "0")}Z`),
    JSON: stringify,
  };

  function writer(type) {
    if (typeof type === "string") return orNull(WRITERS[type] ?? String);
    if (type.fields) {
      const fields = type.fields.map(([name, inner]) => [name, writer(inner)]);
      return orNull((value) => fields.map(([name, write]) => write(value[name])));
    }
    const element = writer(type[0]);
    return orNull((items) => {
      if (!Array.isArray(items) && !ArrayBuffer.isView(items)) throw new TypeError("The result is not an array");
      return Array.from(items, element);
    });
  }

  // The time limit cannot interrupt a built-in that walks the holes of a vast array. No full one this long fits.
  const MOST_ELEMENTS = 2 ** 24;
  for (const name of Object.getOwnPropertyNames(Array.prototype)) {
    const method = Array.prototype[name];
    if (typeof method !== "function" || ["constructor", "push", "pop", "at", "values"].includes(name)) continue;
    Array.prototype[name] = function (...args) {
      if (this.length > MOST_ELEMENTS) throw new RangeError("The array is too long");
      return method.apply(this, args);
    };
  }

  // biome-ignore lint/security/noGlobalEval: a library defines its names in the sandbox's global scope.
  const evaluateGlobally = eval;
  for (const library of libraries) evaluateGlobally(library);
  const body = new Function(...parameters.map(([name]) => name), code);
  const readers = parameters.map(([, type]) => reader(type));
  const write = writer(result);
  function failure(thrown) {
    if (thrown === null || (thrown instanceof InternalError && thrown.message === "out of memory")) throw thrown;
    return { error: String(thrown).toWellFormed() };
  }

  return async (message) => {
    const results = [];
    const end = now() + SLICE_MS;
    for (const row of parse(message)) {
      try {
        for (let at = 0; at < row.length; at++) row[at] = readers[at](row[at]);
        const value = body(...row);
        results.push(write(value instanceof Promise ? await value : value));
      } catch (thrown) {
        results.push(failure(thrown));
      }
      if (now() > end) break;
    }
    return stringify(results);
  };
}
