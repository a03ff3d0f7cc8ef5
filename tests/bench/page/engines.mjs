// The two engines behind one interface. `query` ends when the whole result has reached the page, in
// each engine's columnar form; decoding it for the answer check is not timed.

import * as duckdb from "@duckdb/duckdb-wasm";

const DUCKDB_FILES = "/node_modules/@duckdb/duckdb-wasm/dist";
const DUCKDB_TYPES = { FLOAT64: "DOUBLE", NUMERIC: "DECIMAL(18, 2)" };

export async function openTabquery(options) {
  const { open } = await import(`${location.origin}/dist/index.js`);
  const db = await open(options);
  return {
    db,
    close: () => db.close(),
    load(name, file, columns) {
      const given = columns && { schema: columns.map((column) => column.join(":")).join(), skipLeadingRows: 1 };
      return db.load(name, file, { writeDisposition: "WRITE_TRUNCATE", ...given });
    },
    async query({ sql }) {
      const result = await db.query(sql, { useCache: false });
      const isWrite = result.stats.statementType !== "SELECT";
      return { objects: () => result.rows(), values: () => (isWrite ? undefined : result.values()) };
    },
  };
}

function plainValue(value, type) {
  if (value === null) return null;
  if (type.scale !== undefined) return Number(`${value}`) / 10 ** type.scale;
  if (`${type}`.startsWith("Date")) return new Date(value).toISOString().slice(0, 10);
  return `${type}`.startsWith("Timestamp") ? new Date(value).toISOString().replace(".000", "") : value;
}

export async function openDuckDb() {
  const db = new duckdb.AsyncDuckDB(new duckdb.VoidLogger(), new Worker(`${DUCKDB_FILES}/duckdb-browser-eh.worker.js`));
  await db.instantiate(`${location.origin}${DUCKDB_FILES}/duckdb-eh.wasm`);
  const connection = await db.connect();
  await connection.query(`
    SET autoinstall_known_extensions = false; SET autoload_known_extensions = false;
    SET default_null_order = 'nulls_first_on_asc_last_on_desc'`);
  return {
    close: () => db.terminate(),
    async load(name, file, columns) {
      await db.registerFileHandle(`${name}.csv`, file, duckdb.DuckDBDataProtocol.BROWSER_FILEREADER, true);
      const types = columns?.map(([column, type]) => `${column}: '${DUCKDB_TYPES[type] ?? type}'`);
      const given = types ? `, header = true, auto_detect = false, escape = '"', columns = {${types}}` : "";
      await connection.query(`CREATE OR REPLACE TABLE ${name} AS FROM read_csv('${name}.csv'${given})`);
      await db.dropFile(`${name}.csv`);
    },
    async query({ sql, duckdb: own }) {
      const table = await connection.query(own ?? sql);
      const column = ({ type }, at) => Array.from(table.getChildAt(at), (value) => plainValue(value, type));
      return {
        objects: () => table.toArray().map((row) => row.toJSON()),
        values() {
          const columns = table.schema.fields.map(column);
          return Array.from({ length: table.numRows }, (_, row) => columns.map((values) => values[row]));
        },
      };
    },
  };
}
