// node tests/bench/chart.mjs: draws the last run's ratios as docs/images/benchmark.svg, a dot for each measurement.

import { readFileSync, writeFileSync } from "node:fs";

const { suites } = JSON.parse(readFileSync("build/bench/results.json", "utf8"));
const shown = suites.filter(({ title }) => /^(TPC-H|Broad|Varied|Loading CSV)/.test(title));
const [WIDTH, LEFT, ROW, TOP] = [760, 210, 56, 40];
const height = TOP + ROW * shown.length + 28;
const x = (ratio) => (LEFT + ((Math.log2(ratio) + 1) / 6) * (WIDTH - LEFT - 20)).toFixed(1);
const text = (left, top, anchor, content) => `<text x="${left}" y="${top}" text-anchor="${anchor}">${content}</text>`;

const grid = [0.5, 1, 2, 3, 5, 10, 20].map((ratio) => {
  const line = `<path d="M${x(ratio)} ${TOP}V${height - 28}" stroke="${ratio === 1 ? "#57606a" : "#d8dee4"}"/>`;
  return line + text(x(ratio), height - 10, "middle", `${ratio}x`);
});
const rows = shown.map(({ title, rows, mean }, at) => {
  const middle = TOP + ROW * (at + 0.5);
  const dot = ({ name, ratio }, number) =>
    `<circle cx="${x(ratio)}" cy="${middle + ((number % 5) - 2) * 5}" r="4" fill="#0b62d6" opacity=".5"><title>${name}</title></circle>`;
  return [
    text(LEFT - 16, middle - 3, "end", title),
    text(LEFT - 16, middle + 14, "end", `geometric mean ${mean.toFixed(1)}x`),
    ...rows.filter(({ ratio }) => ratio).map(dot),
    `<path d="M${x(mean)} ${middle - 20}v40" stroke="#b3480a" stroke-width="3"/>`,
  ].join("");
});
writeFileSync(
  "docs/images/benchmark.svg",
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13">
<title>Speed beside DuckDB-Wasm</title><rect width="100%" height="100%" fill="#fff"/>
${text(LEFT, 22, "start", "Times as fast as DuckDB-Wasm: a dot for each query or load, a bar for the mean")}
${[...grid, ...rows].join("\n")}
</svg>\n`,
);
