// The `tabquery` command, run as a terminal would run it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { ENDLESS, folder } from "../support/database.mjs";

const SALES = 'county,day,total\nPolk,2024-01-01,1000\nPolk,2024-01-02,234.5\n"Black\nHawk",2024-01-02,\n';

/** A folder to work in. A command is its words, split at spaces, and then arguments that are not split. */
async function terminal(t, files = {}) {
  const cwd = await folder(t);
  for (const [name, content] of Object.entries(files)) await writeFile(join(cwd, name), content);
  const start = (words, ...rest) =>
    spawn(process.execPath, [resolve("dist/cli.js"), ...words.split(" "), ...rest], { cwd });
  async function finish(child, input = "") {
    child.stdin.end(input);
    const [out, err, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { out, err, code };
  }
  async function ok(...words) {
    const { out, err, code } = await finish(start(...words));
    assert.equal(code, 0, err);
    return out;
  }
  async function fails(expected, pattern, ...words) {
    const { out, err, code } = await finish(start(...words));
    assert.match(err, pattern);
    assert.deepEqual({ out, code }, { out: "", code: expected });
  }
  const json = async (words, ...rest) => JSON.parse(await ok(`--format=json ${words}`, ...rest));
  return { cwd, start, finish, ok, fails, json };
}

test("a database is kept in a folder, and worked on with bq's commands", async (t) => {
  const { cwd, start, finish, ok, fails, json } = await terminal(t, {
    "sales, all.csv": SALES,
    "bad.csv": "county,day,total\nLinn,2024-01-03,lots\n",
  });

  await t.test("mk, load, ls and show", async () => {
    await ok("mk shop");
    await fails(1, /Already Exists: Dataset local:shop/, "mk -d shop");
    await ok(
      "load --skip_leading_rows 1 --time_partitioning_field=day shop.sales",
      "sales, all.csv",
      "county,day:DATE,total:FLOAT",
    );
    await fails(1, /line 2.*'lots'/, "load shop.sales bad.csv");
    await writeFile(join(cwd, "schema.json"), await ok("show --schema shop.sales"));
    await ok("mk -t --description=It's --clustering_fields=county local:shop.empty schema.json");
    await ok("mk shop.polk --view", "SELECT * FROM shop.sales WHERE county = 'Polk'");
    assert.deepEqual((await json("ls shop")).map(Object.values), [
      ["empty", "TABLE", 0, "", "county"],
      ["polk", "VIEW", null, "", ""],
      ["sales", "TABLE", 3, "day", ""],
    ]);
    assert.match(await ok("show shop.empty"), /Description +It's\n.*total +FLOAT64 +NULLABLE/s);
    assert.ok((await readdir(join(cwd, ".tabquery"))).includes("manifest"));
  });

  await t.test("query and head print a table, CSV or JSON", async () => {
    assert.equal(
      await ok(
        "query --nouse_legacy_sql",
        "-- totals\nSELECT county, SUM(total) AS total FROM shop.sales GROUP BY 1 ORDER BY 1",
      ),
      `+-------------+--------+
| county      |  total |
+-------------+--------+
| Black\\nHawk |   NULL |
| Polk        | 1234.5 |
+-------------+--------+
`,
    );
    assert.equal(
      await ok("head --format csv -s 1 -c total,county shop.sales"),
      'total,county\n234.5,Polk\n,"Black\nHawk"\n',
    );
    const piped = await finish(
      start("query --format=json"),
      "\ufeffSELECT 9007199254740993 AS n, [STRUCT(b'a' AS x)] AS list",
    );
    assert.equal(piped.out, '[\n{"n":9007199254740993,"list":[{"x":"YQ=="}]}\n]\n');
    assert.equal(
      await ok("query --format=csv", "SELECT '=A1' AS text, -1 AS n, '' AS blank"),
      `text,n,blank\n'=A1,-1,""\n`,
    );
  });

  await t.test("a table for people stops at 100 rows and says so, and JSON has them all", async () => {
    const many = "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 5000)) AS n";
    assert.match((await finish(start("query", many))).err, /Showing 100 of 5,000 rows/);
    assert.equal((await json("query", many)).length, 5000);
  });

  await t.test("query takes parameters, a dry run, a limit, a destination and a schedule", async () => {
    const params =
      "--parameter=n:INT64:41 --parameter=s::a:b --parameter=l:ARRAY<INT64>:[1,2] --parameter=b:BOOL:true --parameter=f:FLOAT64:1.5";
    assert.deepEqual(await json(`query ${params}`, "SELECT @n + 1 AS n, @s AS s, @l AS l, @b AS b, @f AS f"), [
      { n: 42, s: "a:b", l: [1, 2], b: true, f: 1.5 },
    ]);
    assert.match(await ok("--dataset_id shop query --dry_run SELECT total FROM sales"), /will process 16 bytes/);
    await fails(1, /limit for bytes billed/, "query --maximum_bytes_billed=100 SELECT total FROM shop.sales");
    await ok("query --destination_table=shop.polk_copy SELECT * FROM shop.polk");
    await ok(
      "query --destination_table=shop.log --display_name=nightly --schedule",
      "every day 02:00",
      "SELECT @run_date AS day",
    );
    assert.equal((await json("ls --transfer_config"))[0].schedule, "every day 02:00");
  });

  await t.test("cp and rm ask before they destroy, and nobody at the keyboard means no", async () => {
    await fails(1, /exists, and was left as it is/, "cp shop.sales shop.polk_copy");
    await ok("cp -a shop.sales,shop.sales shop.polk_copy");
    await ok("cp --snapshot shop.polk_copy shop.frozen");
    await fails(1, /Nothing was removed/, "rm shop.frozen");
    const { type, rowCount } = await json("show shop.frozen");
    assert.deepEqual([type, rowCount], ["SNAPSHOT", 8]);
    await ok("rm -f shop.frozen");
    await fails(1, /Not found/, "head shop.frozen");
  });

  await t.test("extract writes local files and the file store, which load reads by wildcard", async () => {
    await ok("extract shop.sales out.parquet");
    await fails(1, /out.parquet exists/, "extract shop.polk out.parquet");
    assert.equal(String(await readFile(join(cwd, "out.parquet"))).slice(0, 4), "PAR1");
    await ok("extract shop.sales out.tsv");
    assert.match(await readFile(join(cwd, "out.tsv"), "utf8"), /^county\tday\t/);
    await fails(2, /\.xlsx file cannot be written/, "extract shop.sales out.xlsx");
    await ok("extract shop.sales gs://shop/part-*.csv");
    await ok("cp bad.csv gs://shop/part-2.csv");
    await fails(1, /gs:\/\/shop\/part-2.csv: .*'lots'/, "load shop.empty gs://shop/part-*.csv");
    await ok("extract shop.polk gs://shop/part-2.csv");
    await ok("load shop.empty gs://shop/part-*.csv");
    assert.deepEqual(
      (await json("ls shop")).map(({ tableId, rows }) => `${tableId} ${rows}`),
      ["empty 5", "polk null", "polk_copy 8", "sales 3"],
    );
  });

  await t.test("a dataset with tables goes only with -r", async () => {
    await fails(1, /not empty/, "rm -f shop");
    await ok("rm -rf shop");
    assert.deepEqual(await json("ls"), [{ datasetId: "main" }]);
  });
});

test("load and cp take the several files that a shell makes of a pattern", async (t) => {
  const { cwd, ok, fails, json } = await terminal(t, {
    "a.csv": "n\n1\n",
    "b.csv": "n\n2\n",
    "a.json": '{"n": 3}\n',
    "b.json": '[{"n": 4}]',
    "schema.json": '[{"name": "id", "type": "STRING"}]',
  });
  await ok("load t a.csv b.csv");
  await ok("load t a.json b.json");
  assert.deepEqual(await json("query", "SELECT ARRAY_AGG(n ORDER BY n) AS n FROM t"), [{ n: [1, 2, 3, 4] }]);
  await ok("load --skip_leading_rows=1 u a.csv b.csv schema.json");
  assert.deepEqual(await json("head u"), [{ id: "1" }, { id: "2" }]);

  await ok("cp a.csv b.csv gs://store");
  await fails(1, /same name/, "cp a.csv ./a.csv gs://store");
  await writeFile(join(cwd, "a.csv"), "kept");
  await rm(join(cwd, "b.csv"));
  await ok("cp -n gs://store/*.csv .");
  const contents = await Promise.all(["a.csv", "b.csv"].map((name) => readFile(join(cwd, name), "utf8")));
  assert.deepEqual(contents, ["kept", "n\n2\n"]);
});

test("mistakes give a message and an exit code, and touch nothing", async (t) => {
  const { cwd, ok, fails } = await terminal(t);
  assert.match(await ok("help load"), /Usage: tabquery load .*--skip_leading_rows/s);
  await fails(2, /Unknown command "qeury"/, "qeury");
  await fails(2, /Unknown flag --replase\nSee: tabquery help load/, "load --replase t f.csv");
  await fails(2, /SOURCE is missing/, "load t");
  await fails(2, /--max_rows must be a whole number/, "head -n many t");
  await fails(2, /Legacy SQL is not supported/, "--database=:memory: query --use_legacy_sql SELECT 1");
  await fails(1, /Unrecognized name: x at \[1:8\]/, "--database=:memory: query SELECT x");
  await fails(1, /Not found: the file absent.csv/, "--database=:memory: load t absent.csv");
  assert.deepEqual(await readdir(cwd), []);
});

test("Ctrl+C stops a query, and leaves the database free", async (t) => {
  const { cwd, start, finish, json } = await terminal(t);
  const child = start("query", ENDLESS);
  const finished = finish(child);
  while (!(await readdir(cwd)).length) await new Promise((resolve) => setTimeout(resolve, 50));
  child.kill("SIGINT");
  assert.deepEqual(await finished, { out: "", err: "Stopped.\n", code: 130 });
  assert.deepEqual(await json("query SELECT 1 AS n"), [{ n: 1 }]);
});

test("lab serves the site, and only the site", async (t) => {
  const child = (await terminal(t)).start("lab --port=0");
  t.after(() => child.kill());
  const [address] = String((await once(child.stdout, "data"))[0]).match(/http:\/\/127\.0\.0\.1:\d+\//);
  const [, script] = (await (await fetch(address)).text()).match(/<script type="module" src="(.*?)"/);
  assert.equal((await fetch(address + script)).headers.get("content-type"), "text/javascript");
  assert.equal((await fetch(`${address}..%2fcli.js`)).status, 404);
});
