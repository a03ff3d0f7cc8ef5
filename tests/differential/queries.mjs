// Random queries whose answers are fixed: any LIMIT or numbering follows an order over every column.

import { COLUMNS } from "./data.mjs";
import { aggregate, expression, SCALARS } from "./expressions.mjs";

/** No join may give more rows than this, even as a cross join. */
const MOST_PAIRS = 70_000;

export class Queries {
  #names = 0;
  #ctes = [];

  constructor(random, tables) {
    this.random = random;
    this.tables = tables;
  }

  #name(prefix) {
    return `${prefix}${this.#names++}`;
  }

  #scalar(scope, type, depth = this.random.below(3)) {
    return expression(this.random, scope, type, depth);
  }

  #column(columns, type) {
    const fitting = columns.filter((column) => (type ? column.type === type : column.type !== "ARRAY"));
    return this.random.pick(fitting);
  }

  /** Something to select from, of at most `most` rows: its text, columns and a bound on its rows. */
  #source(depth, most) {
    const { chance, pick } = this.random;
    const alias = this.#name("r");
    const derived = (text, { types, size }) => ({
      text: `${text} AS ${alias}`,
      columns: types.map((type, at) => ({ text: `${alias}.c${at}`, type })),
      size,
    });
    const cte = pick(this.#ctes.filter(({ size }) => size <= most));
    if (cte && chance(0.6)) return derived(cte.name, cte);
    if (depth > 0 && chance(0.35)) {
      const inner = this.#query(depth - 1, most);
      return derived(`(${inner.text})`, inner);
    }
    const table = pick(this.tables.filter(({ rows }) => rows.length <= most));
    const columns = Object.entries(COLUMNS).map(([name, type]) => ({ text: `${alias}.${name}`, type }));
    const text = table?.name ?? `(SELECT * FROM t2 WHERE id < ${Math.floor(most)})`;
    return { text: `${text} AS ${alias}`, columns, size: Math.max(1, table?.rows.length ?? most) };
  }

  #equality(left, right) {
    const own = this.#column(right);
    const other =
      (this.random.chance(0.75) && this.#column(left, own.type)?.text) || this.#scalar({ columns: left }, own.type, 1);
    return `${other} ${this.random.pick(["=", "=", "=", "=", "=", "=", "<", ">=", "IS NOT DISTINCT FROM"])} ${own.text}`;
  }

  #from(depth, most) {
    const { chance, pick, several } = this.random;
    let from = this.#source(depth, most);
    while (chance(0.45) && most / from.size >= 3) {
      const array = chance(0.15) && this.#column(from.columns, "ARRAY");
      if (array) {
        const element = this.#name("e");
        const text = `${from.text} CROSS JOIN UNNEST(${array.text}) AS ⟦${element}¦${element}s(${element})⟧`;
        from = { text, columns: [...from.columns, { text: element, type: "INT64" }], size: from.size * 3 };
        continue;
      }
      const right = this.#source(depth, most / from.size);
      const columns = [...from.columns, ...right.columns];
      const terms = several(chance(0.7) ? 1 : 2, () => this.#equality(from.columns, right.columns));
      if (chance(0.3)) terms.push(this.#scalar({ columns: pick([columns, from.columns, right.columns]) }, "BOOL", 1));
      const kind = pick(["INNER", "INNER", "INNER", "LEFT", "LEFT", "RIGHT", "FULL", "CROSS"]);
      const on = kind === "CROSS" ? "" : ` ON ${terms.join(" AND ")}`;
      from = { text: `${from.text} ${kind} JOIN ${right.text}${on}`, columns, size: from.size * right.size + 1 };
    }
    return from;
  }

  #scope(from, depth) {
    const { chance } = this.random;
    const subquery = (kind, type) => {
      const inner = this.#from(0, Math.min(400, MOST_PAIRS / from.size));
      const both = { columns: [...inner.columns, ...from.columns], size: from.size * inner.size };
      const terms = [
        chance(0.7) && this.#equality(from.columns, inner.columns),
        chance(0.4) && this.#scalar(chance(0.5) ? inner : this.#scope(both, depth - 1), "BOOL", 1),
      ].filter(Boolean);
      const value = kind === "rows" ? this.#scalar(inner, type, 0) : aggregate(this.random, inner, type);
      return `(SELECT ${value} FROM ${inner.text}${terms.length ? ` WHERE ${terms.join(" AND ")}` : ""})`;
    };
    return { columns: from.columns, subquery: depth > 0 && subquery };
  }

  #order(keys) {
    const directions = ["", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"];
    return `ORDER BY ${keys.map((key) => key + this.random.pick(directions)).join(", ")}`;
  }

  #partition(columns) {
    const usable = columns.filter(({ type }) => type !== "FLOAT64" && type !== "ARRAY");
    if (usable.length === 0 || this.random.chance(0.25)) return "";
    return `PARTITION BY ${this.random.several(2, () => this.random.pick(usable).text).join(", ")} `;
  }

  #window(from, type) {
    const { chance, pick, several } = this.random;
    const keys = () => several(2, () => this.#column(from.columns).text);
    const partition = this.#partition(from.columns);
    if (type === "INT64" && chance(0.4))
      return `${pick(["RANK", "DENSE_RANK"])}() OVER (${partition}${this.#order(keys())})`;
    const frame = pick([
      "",
      " RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
      " RANGE BETWEEN CURRENT ROW AND CURRENT ROW",
    ]);
    return aggregate(this.random, from, type, ` OVER (${partition}${chance(0.5) ? this.#order(keys()) + frame : ""})`);
  }

  #select(depth, most, types) {
    const { chance, pick } = this.random;
    const from = this.#from(depth, most);
    const scope = this.#scope(from, depth);
    const where = chance(0.65) ? ` WHERE ${this.#scalar(scope, "BOOL", 1 + this.random.below(3))}` : "";
    const select = (items, rest = "", word = "") => ({
      text: `SELECT ${word}${items.map((item, at) => `${item} AS c${at}`).join(", ")} FROM ${from.text}${where}${rest}`,
      types,
      size: from.size * (rest.includes("ROLLUP") ? types.length + 1 : 1),
    });
    if (chance(0.6)) {
      const item = (type) => (chance(0.12) ? this.#window(from, type) : this.#scalar(scope, type));
      return select(types.map(item), "", chance(0.15) ? "DISTINCT " : "");
    }
    const keys = types.map((type) => chance(0.5) && this.#column(from.columns, type)?.text);
    const listed = [...new Set(keys.filter(Boolean))].join(", ");
    const grouping = listed && ` GROUP BY ${pick([listed, listed, listed, `ROLLUP (${listed})`])}`;
    const having = listed && chance(0.25) ? ` HAVING ${aggregate(this.random, from, "INT64")} > 1` : "";
    return select(
      types.map((type, at) => keys[at] || aggregate(this.random, from, type)),
      grouping + having,
    );
  }

  #query(depth, most, types = this.random.several(4, () => this.random.pick(SCALARS))) {
    const { chance, pick, below } = this.random;
    const names = types.map((_, at) => `c${at}`);
    let query = this.#select(depth, most, types);
    if (depth > 0 && chance(0.15)) {
      const other = this.#query(depth - 1, most, types);
      const operator = pick(["UNION ALL", "UNION ALL", "UNION DISTINCT", "INTERSECT DISTINCT", "EXCEPT DISTINCT"]);
      query = { text: `(${query.text}) ${operator} (${other.text})`, types, size: query.size + other.size };
    }
    if (chance(0.1)) {
      const over = `OVER (${this.#partition(types.map((type, at) => ({ text: names[at], type })))}${this.#order(names)})`;
      const test = `${pick(["ROW_NUMBER", "ROW_NUMBER", "RANK"])}() ${over} ${pick(["= 1", "<= 3", "< 3", "= 2", "> 2"])}`;
      query = { ...query, text: `SELECT * FROM (${query.text}) QUALIFY ${test}` };
    }
    if (!chance(0.2)) return query;
    const limit = `LIMIT ${pick([0, 1, 3, 10, 100, 2049])}${chance(0.3) ? ` OFFSET ${below(5) ** 3}` : ""}`;
    return { ...query, text: `SELECT * FROM (${query.text}) ${this.#order(names)} ${limit}`, isOrdered: true };
  }

  query() {
    this.#ctes = [];
    if (this.random.chance(0.15)) this.#ctes = [{ name: this.#name("w"), ...this.#query(1, 3000) }];
    const query = this.#query(2, MOST_PAIRS);
    return { ...query, text: this.#ctes.map(({ name, text }) => `WITH ${name} AS (${text}) `).join("") + query.text };
  }

  /** A query, and one that puts its rows together from those where a predicate is true, false and NULL. */
  partitioned() {
    this.#ctes = [];
    const from = this.#from(1, MOST_PAIRS / 10);
    const whole = `SELECT ${this.random.several(3, () => this.#column(from.columns).text).join(", ")} FROM ${from.text}`;
    const test = this.#scalar(this.#scope(from, 1), "BOOL", 3);
    return [
      whole,
      [test, `NOT (${test})`, `(${test}) IS NULL`].map((term) => `${whole} WHERE ${term}`).join(" UNION ALL "),
    ];
  }
}
