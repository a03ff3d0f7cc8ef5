// What is fuzzed. A family makes valid `seeds`, does `damage` to one, and hands the result to the engine in `use`.

import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { open } from "tabquery";
import { SELECT_EVERY_TYPE } from "../support/database.mjs";
import { damageBinary, damageText, pick } from "./mutate.mjs";
import { damageFile, damageParts, MANIFEST, partsOf } from "./saved.mjs";
import { SQL_FAMILIES } from "./sql.mjs";

const FLAT = `SELECT * EXCEPT (list) FROM (${SELECT_EVERY_TYPE})`;
const MIXED = `
  SELECT x, IF(MOD(x, 3) = 0, NULL, CHR(97 + MOD(x, 5))) AS word, x > 9 AS flag, GENERATE_ARRAY(1, MOD(x, 4)) AS list
  FROM UNNEST(GENERATE_ARRAY(1, 40)) x`;
const TEXT_OPTIONS = [{}, {}, { maxBadRecords: 1000, ignoreUnknownValues: true }, { encoding: "ISO-8859-1" }];

const bytesOf = async (blob) => Buffer.from(await blob.arrayBuffer());
const exported = async (db, sql, options) => bytesOf(await db.export(sql, options));

/** A refusal is a right answer to damage. An internal error never is. */
export function unlessRefused(error) {
  if (!error.reason || error.reason === "internalError") throw error;
}

async function inFolder(work) {
  const path = await mkdtemp(join(tmpdir(), "tabquery-"));
  return work(path).finally(() => rm(path, { recursive: true }));
}

/** Loads a file, with its schema given if the draw says so, and reads back what was loaded. */
function loader(optionSets, query) {
  let schema;
  return async (db, bytes, random) => {
    schema ??= (await db.query(query)).schema;
    const options = { ...pick(random, optionSets), ...(random(4) ? {} : { schema }) };
    await db.load("t", bytes, { ...options, writeDisposition: "WRITE_TRUNCATE" });
    await db.query("SELECT TO_JSON_STRING(t) FROM t LIMIT 1000");
  };
}

/** Encodings that Tabquery reads and does not write. */
const parquetOfDuckDb = () =>
  inFolder(async (path) => {
    const duckdb = await (await DuckDBInstance.create(":memory:", { threads: "1" })).connect();
    const files = [];
    for (const version of ["v1", "v2"]) {
      await duckdb.run(`
        COPY (
          SELECT i, sqrt(i) AS f, 'a' || i AS s, 'b' || i % 3 AS d, i::DECIMAL(20, 2) AS n, i > 9 AS b, MAP {i: [i]} AS m
          FROM range(40) t(i)
        ) TO '${path}/${version}' (FORMAT parquet, COMPRESSION uncompressed, PARQUET_VERSION ${version})`);
      files.push(await readFile(join(path, version)));
    }
    duckdb.closeSync();
    return files;
  });

/** Reads, and changes, all that a database holds. */
async function exercise(db) {
  await db.query("SELECT * FROM shop.INFORMATION_SCHEMA.PARTITIONS").catch(unlessRefused);
  await db.catalog().catch(unlessRefused);
  for (const table of ["every", "many", "shop.visits", "shop.bands", "shop.arrivals", "shop.pages", "doubled", "hive"])
    await db.query(`SELECT TO_JSON_STRING(t) FROM ${table} t LIMIT 1000`).catch(unlessRefused);
  const statements = [
    "SELECT kind, small, COUNT(DISTINCT x), MIN(label) FROM many WHERE price > 1 AND label > 'a' GROUP BY 1, 2",
    "UPDATE many SET kind = 'odd' WHERE quarter < 9",
    "INSERT shop.visits (day) VALUES ('2024-01-02')",
    "INSERT shop.bands VALUES (5)",
  ];
  for (const sql of statements) await db.query(sql).catch(unlessRefused);
  await db.schedules.list();
  await db.schedules.history("tick");
}

const UNTIDY_CSV = 'Sales\n\nname;total;day;at\n"A ""x""";1.234,5;31.01.2024;1/31/24 1:05 PM\r\nB;(2,5);1-FEB-2024;\n';
const NESTED_JSON =
  '[{"a":{"b":[1,2.5e3]},"c":[{"d":"x\\u00e9"}],"e":"2024-01-31"},\n{"a":null,"e":{"g":true},"h":{}}]';
const savedFile = () => readFile("tests/fixtures/version-1.tabquery");

export const FAMILIES = {
  ...SQL_FAMILIES,
  csv: {
    seeds: async (db) => [await exported(db, FLAT, { format: "csv" }), UNTIDY_CSV, "1|a|0.5|\n2|b|NULL|\n"],
    damage: damageText,
    use: loader([...TEXT_OPTIONS, { allowJaggedRows: true, nullMarker: "NULL" }, { skipLeadingRows: 2 }], FLAT),
  },
  json: {
    seeds: async (db) => [
      await exported(db, SELECT_EVERY_TYPE, { format: "json" }),
      await exported(db, `${MIXED} LIMIT 6`, { format: "json" }),
      NESTED_JSON,
    ],
    damage: damageText,
    use: loader(TEXT_OPTIONS, SELECT_EVERY_TYPE),
  },
  gzip: {
    seeds: async () => [gzipSync(NESTED_JSON), Buffer.concat([gzipSync(UNTIDY_CSV), gzipSync("C;1;;\n".repeat(99))])],
    damage: damageBinary,
    use: loader(TEXT_OPTIONS, FLAT),
  },
  parquet: {
    seeds: async (db) => [
      await exported(db, SELECT_EVERY_TYPE, { format: "parquet", compression: "NONE" }),
      ...(await Promise.all(
        ["NONE", "SNAPPY", "GZIP", "ZSTD", "LZ4"].map((compression) =>
          exported(db, MIXED, { format: "parquet", compression }),
        ),
      )),
      ...(await parquetOfDuckDb()),
    ],
    damage: damageBinary,
    use: loader([{}], MIXED),
  },
  arrow: {
    async seeds(db) {
      const table = tableFromArrays({ n: Int16Array.of(1, 2, 3), word: ["a", null, "a"] });
      const own = [SELECT_EVERY_TYPE, MIXED].map((sql) => exported(db, sql, { format: "arrow" }));
      return [tableToIPC(table, "stream"), tableToIPC(table, "file"), ...(await Promise.all(own))];
    },
    damage: damageBinary,
    use: loader([{}], MIXED),
  },
  schema: {
    seeds: async (db) => [
      "id:INTEGER,name,price:numeric, at : TIMESTAMP",
      JSON.stringify((await db.query(SELECT_EVERY_TYPE)).schema),
      '[{"name":"id","type":"NUMERIC","precision":"5","scale":"2","mode":"REQUIRED","defaultValueExpression":"1"}]',
    ],
    damage: damageText,
    use: (db, bytes) =>
      db.load("t", Buffer.from('{"id":1}'), {
        schema: bytes.toString(),
        ignoreUnknownValues: true,
        writeDisposition: "WRITE_TRUNCATE",
      }),
  },
  schedule: {
    seeds: async () => [
      "every 15 minutes from 09:00 to 17:30",
      "every 2 hours synchronized",
      "every mon,fri 09:00",
      "1st,third monday of jan,jul 23:59",
      "1,31 of month 00:00",
    ],
    damage: damageText,
    use: (db, bytes) =>
      db.schedules.create({ name: "s", query: "SELECT 1", schedule: bytes.toString() }, { replace: true }),
  },
  archive: {
    seeds: async () => [await savedFile()],
    damage: damageFile,
    quickCases: 200,
    use: (db, bytes) => db.restore(bytes).then(() => exercise(db)),
  },
  storage: {
    seeds: async () => [partsOf(await savedFile())],
    damage: damageParts,
    quickCases: 10,
    use: (_, parts) =>
      inFolder(async (storage) => {
        await mkdir(join(storage, "blobs"));
        for (const [id, bytes] of parts)
          await writeFile(join(storage, id === MANIFEST ? "manifest" : `blobs/${id}`), bytes);
        const db = await open({ storage });
        await exercise(db).finally(() => db.close());
      }),
  },
};
