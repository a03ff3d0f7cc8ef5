// The packed tarball, installed outside the checkout and used as docs/embedding.md says.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { publint } from "publint";
import { launch, serve } from "../support/browser.mjs";
import { folder } from "../support/database.mjs";

const ANSWER = '[{"county":"Polk","total":1234.5}]';
const askWith = (specifier) => `
  import { open } from "${specifier}";
  export async function ask() {
    const db = await open();
    await db.load("sales", new Blob(["county,total\\nPolk,1000\\nPolk,234.5"]));
    await db.query("CREATE FUNCTION same(x FLOAT64) RETURNS FLOAT64 LANGUAGE js AS 'return x;'");
    const result = await db.query("SELECT county, SUM(same(total)) AS total FROM sales GROUP BY county");
    await db.close();
    return JSON.stringify(result.rows());
  }`;
const SHOW =
  "ask().then((text) => document.body.append(Object.assign(document.createElement('output'), { textContent: text })));";
const pageWith = (script) => `<!doctype html><body><script type="module" src="${script}"></script>`;

test("the packed package", async (t) => {
  const project = await folder(t);
  const env = { ...process.env, NEXT_TELEMETRY_DISABLED: "1", NO_COLOR: "1" };
  const run = async (command, args, cwd = project) => (await promisify(execFile)(command, args, { cwd, env })).stdout;
  const tool = (name) => resolve("node_modules/.bin", name);
  async function write(files) {
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(project, name)), { recursive: true });
      await writeFile(join(project, name), text);
    }
  }

  const packed = await run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", project], ".");
  const tarball = join(project, packed.trim().split("\n").at(-1));
  await write({
    "package.json": '{ "private": true, "type": "module" }',
    "src/ask.js": askWith("tabquery"),
    "src/index.js": `import { ask } from "./ask.js"; ${SHOW}`,
    "index.html": pageWith("/src/index.js"),
  });
  await run("npm", ["install", "--no-audit", "--no-fund", tarball]);

  const browser = await launch(t);
  async function assertAnswers(address) {
    const page = await browser.newPage();
    page.on("pageerror", (error) => console.error(error));
    await page.goto(address);
    assert.equal(await page.locator("output").textContent({ timeout: 120_000 }), ANSWER);
    await page.close();
  }
  const assertBundleAnswers = async (t, script) =>
    assertAnswers(await serve(t, project, { pages: { "/index.html": pageWith(script) } }));

  await t.test("is clean under publint, and has no install script", async () => {
    const { messages } = await publint({ pack: { tarball: new Uint8Array(await readFile(tarball)).buffer } });
    assert.deepEqual(
      messages.filter(({ type }) => type !== "suggestion"),
      [],
    );
    assert.doesNotMatch(await readFile(join(project, "package-lock.json"), "utf8"), /hasInstallScript/);
  });

  await t.test("runs the guide's snippets, which also type-check", async () => {
    const guide = await readFile("docs/embedding.md", "utf8");
    const snippets = [...guide.matchAll(/```ts\n(.*?)```/gs)].map(([, code]) => code);
    const expected = snippets.flatMap((code) => [...code.matchAll(/console\.log.*\/\/ (.*)/g)].map(([, line]) => line));
    await write({ "guide.ts": snippets.join("\n") });
    await run(tool("tsc"), ["guide.ts", "--strict", "--target", "es2022", "--module", "nodenext"]);
    assert.deepEqual((await run(process.execPath, ["guide.js"])).trim().split("\n"), expected);
  });

  await t.test("works in a plain script, from another origin", async (t) => {
    const elsewhere = await serve(t, join(project, "node_modules/tabquery"), {
      headers: { "access-control-allow-origin": "*" },
    });
    await write({ "plain.js": askWith(`${elsewhere}/dist/index.js`) + SHOW });
    await assertBundleAnswers(t, "/plain.js");
  });

  await t.test("works under esbuild, from file:// too", async () => {
    await run(tool("esbuild"), ["src/index.js", "--bundle", "--outfile=esbuild/main.js"]);
    await write({ "esbuild/index.html": '<!doctype html><body><script src="main.js"></script>' });
    await assertAnswers(`file://${project}/esbuild/index.html`);
  });

  await t.test("brings the command, and elements that a bundler keeps", async () => {
    const command = join(project, "node_modules/.bin/tabquery");
    assert.equal(await run(command, ["query", "--format=csv", "SELECT 6 * 7 AS n"]), "n\n42\n");
    await write({ "cells.js": 'import "tabquery/elements";' });
    await run(tool("esbuild"), ["cells.js", "--bundle", "--outfile=cells/main.js"]);
    await write({ "cells/index.html": '<script src="main.js"></script><tabquery-cell>SELECT 6 * 7</tabquery-cell>' });
    const page = await browser.newPage();
    await page.goto(`file://${project}/cells/index.html`);
    await page.getByRole("button", { name: "Run" }).click();
    assert.equal(await page.getByRole("gridcell").textContent(), "42");
    await page.close();
  });

  await t.test("works under webpack", async (t) => {
    const { default: webpack } = await import("webpack");
    const stats = await promisify(webpack)({
      context: project,
      mode: "production",
      output: { path: join(project, "webpack") },
    });
    assert.deepEqual(stats.compilation.errors, []);
    // Its output is a classic script, which finds its chunks through `document.currentScript`.
    const page = '<!doctype html><body><script src="/webpack/main.js"></script>';
    await assertAnswers(await serve(t, project, { pages: { "/index.html": page } }));
  });

  await t.test("works under Vite, built and in development", async (t) => {
    const vite = await import("vite");
    const config = { root: project, configFile: false, logLevel: "error", server: { host: "127.0.0.1", port: 0 } };
    await vite.build(config);
    await assertAnswers(await serve(t, join(project, "dist")));
    const server = await (await vite.createServer(config)).listen();
    t.after(() => server.close());
    await assertAnswers(server.resolvedUrls.local[0]);
  });

  await t.test("works under Next.js, on the server and in the page", async (t) => {
    // Next.js is large, so the project borrows this checkout's copy. Turbopack must be told that it may look there.
    for (const name of ["next", "react", "react-dom"])
      await symlink(resolve("node_modules", name), join(project, "node_modules", name));
    await write({
      "next.config.js": 'export default { turbopack: { root: "/" } };',
      "app/layout.js": "export default ({ children }) => <html><body>{children}</body></html>;",
      "app/page.js": `"use client"; import { useEffect } from "react"; import { ask } from "../src/ask.js";
        export default function Page() { useEffect(() => { ${SHOW} }, []); return null; }`,
      "app/server/page.js":
        'import { ask } from "../../src/ask.js"; export default async () => <output>{await ask()}</output>;',
    });
    await run(tool("next"), ["build"]);
    const server = spawn(tool("next"), ["start", "--hostname", "127.0.0.1", "--port", "0"], { cwd: project, env });
    t.after(() => server.kill());
    let log = "";
    for await (const text of server.stdout.iterator({ destroyOnReturn: false })) {
      log += text;
      if (log.includes("Ready")) break;
    }
    const [origin] = log.match(/http:\/\/127\.0\.0\.1:\d+/);
    await assertAnswers(origin);
    await assertAnswers(`${origin}/server`);
  });
});
