// Seeded web-log and sales tables with NULLs, skew, and keys that are sparse and in no order.

import { existsSync, mkdirSync, writeFileSync } from "node:fs";

const FOLDER = "build/bench/events";
const ROWS = 1_000_000;
const USERS = 200_000;
const PRODUCTS = 20_000;

let state = 20240131;
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}
const below = (count) => Math.floor(random() * count);
const skewed = (count) => Math.floor(random() ** 3 * count);
const sometimes = (share, value) => (random() < share ? "" : value);
const sparse = (number) => 1_000_003 * ((number * 48271) % 2147483647) + 17;

const WORDS = "amber birch cedar delta ember fjord grove haven inlet jetty knoll ledge marsh north oasis pine".split(
  " ",
);
const COUNTRIES = Array.from({ length: 60 }, (_, at) => String.fromCharCode(65 + (at % 26), 66 + Math.floor(at / 26)));
const BROWSERS = ["Chrome", "Safari", "Firefox", "Edge", "Opera", "Vivaldi", "Brave", "Lynx", "Arc", "Epiphany"];
const word = () => WORDS[below(WORDS.length)];
const sku = (number) => `SKU-${sparse(number).toString(36).toUpperCase()}`;
const moment = () => new Date(Date.UTC(2023, 0, 1) + below(730 * 86400) * 1000).toISOString();

const TABLES = {
  logs: {
    rows: ROWS,
    schema:
      "id:INT64,ts:TIMESTAMP,user_id:INT64,country:STRING,browser:STRING,status:INT64,bytes:INT64,latency:FLOAT64," +
      "url:STRING,agent:STRING,ip:STRING,payload:STRING",
    row: (id) => [
      id,
      moment().replace("T", " ").replace(".000Z", ""),
      sometimes(0.05, sparse(skewed(USERS))),
      sometimes(0.02, COUNTRIES[skewed(COUNTRIES.length)]),
      BROWSERS[skewed(BROWSERS.length)],
      [200, 304, 404, 500, 301][skewed(5)],
      below(100_000),
      sometimes(0.1, -Math.log(random()) * 120),
      `https://${word()}.example/${word()}/${word()}/${below(5000)}?ref=${word()}`,
      `Agent/${skewed(40)}.${below(10)} (${word()})`,
      `10.${below(256)}.${below(256)}.${below(256)}`,
      `"{""kind"":""${word()}"",""depth"":${below(50)},""tags"":[""${word()}""]}"`,
    ],
  },
  sales: {
    rows: ROWS,
    schema: "id:INT64,day:DATE,user_id:INT64,sku:STRING,store:INT64,quantity:INT64,price:FLOAT64,amount:NUMERIC",
    row: (id) => [
      id,
      moment().slice(0, 10),
      sparse(skewed(USERS * 1.1)),
      sku(skewed(PRODUCTS)),
      skewed(1500),
      1 + skewed(24),
      (100 + skewed(50_000)) / 100,
      sometimes(0.03, (below(1_000_000) / 100).toFixed(2)),
    ],
  },
  users: {
    rows: USERS,
    schema: "user_id:INT64,name:STRING,plan:STRING,joined:DATE",
    row: (at) => [
      sparse(at),
      `${word()} ${word()} ${at}`,
      ["free", "team", "business"][skewed(3)],
      moment().slice(0, 10),
    ],
  },
  products: {
    rows: PRODUCTS,
    schema: "sku:STRING,category:STRING,weight:FLOAT64",
    row: (at) => [sku(at), `${word()} ${word()}`, below(5000) / 10],
  },
};

export function eventTables() {
  const isWritten = existsSync(`${FOLDER}/products.csv`);
  mkdirSync(FOLDER, { recursive: true });
  return Object.entries(TABLES).map(([name, { rows, schema, row }]) => {
    const types = Object.fromEntries(schema.split(",").map((column) => column.split(":")));
    const path = `${FOLDER}/${name}.csv`;
    if (!isWritten) {
      const lines = Array.from({ length: rows }, (_, at) => row(at).join());
      writeFileSync(path, `${Object.keys(types).join()}\n${lines.join("\n")}\n`);
    }
    return { name, path, typeOf: (column) => types[column] };
  });
}
