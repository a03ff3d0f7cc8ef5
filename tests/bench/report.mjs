// Prints each measurement as it comes, and each suite's geometric mean.

const milliseconds = (time) => (time === undefined ? "–" : `${time.toFixed(time < 10 ? 2 : 0)} ms`).padStart(11);
const times = (ratio) => `${ratio.toFixed(1)}x`;

export class Report {
  suites = [];
  hasWrongAnswer = false;

  start(title) {
    this.suites.push({ title, rows: [] });
    console.log(`\n${title.padEnd(38)}   Tabquery     DuckDB   ratio  answer`);
  }

  add(name, { tabquery, duckdb, checks = [] }) {
    const ratio = duckdb && duckdb / tabquery;
    this.suites.at(-1).rows.push({ name, tabquery, duckdb, ratio });
    const columns = [milliseconds(tabquery), milliseconds(duckdb), (ratio ? times(ratio) : "").padStart(8)];
    console.log(`${name.padEnd(38)}${columns.join("")}  ${this.#judge(checks)}`);
  }

  /** A figure that is not a time. */
  note(name, figure, check) {
    this.suites.at(-1).rows.push({ name, figure });
    console.log(`${name.padEnd(38)}${figure.padStart(11).padEnd(30)}  ${this.#judge([check])}`);
  }

  #judge(checks) {
    this.hasWrongAnswer ||= checks.some(([, difference]) => difference);
    return checks
      .map(([source, difference]) => (difference ? `DIFFERS from ${source}: ${difference}` : `= ${source}`))
      .join(", ");
  }

  summarize() {
    const suite = this.suites.at(-1);
    const compared = suite.rows.filter(({ ratio }) => ratio).toSorted((a, b) => a.ratio - b.ratio);
    if (compared.length === 0) return;
    suite.mean = Math.exp(compared.reduce((sum, { ratio }) => sum + Math.log(ratio), 0) / compared.length);
    console.log(`Geometric mean ${times(suite.mean)}; lowest ${times(compared[0].ratio)} (${compared[0].name})`);
  }
}
