// Bundles what is built on the package: the site, the classroom file, the custom elements and the command.

import { createHash } from "node:crypto";
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { stop } from "./shell.mjs";

const CLASSROOM = "dist/tabquery-classroom.html";
const CLASSROOM_BYTES = 8_000_000;

/** Leaves the package out of a bundle, which then imports it from beside itself. */
const packageAt = (path) => ({
  name: "package",
  setup: (bundler) => bundler.onResolve({ filter: /^tabquery$/ }, () => ({ path, external: true })),
});

const hashOf = (content) => createHash("sha256").update(content).digest("base64");

/** Makes `import labs from "built-in-labs"` give the text of each lab's files. */
const builtInLabs = {
  name: "built-in-labs",
  setup(bundler) {
    bundler.onResolve({ filter: /^built-in-labs$/ }, ({ path }) => ({ path, namespace: "labs" }));
    bundler.onLoad({ filter: /./, namespace: "labs" }, () => {
      const folders = readdirSync("labs").filter((name) => statSync(`labs/${name}`).isDirectory());
      const filesOf = (folder) => readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`, "utf8")]);
      const labs = folders
        .sort(new Intl.Collator("en", { numeric: true }).compare)
        .map((name) => Object.fromEntries(filesOf(`labs/${name}`)));
      return { contents: JSON.stringify(labs), loader: "json" };
    });
  },
};

/** The page, under a policy that lets it reach no other origin and run no script but `scripts`. */
function pageWith(scripts, head, script) {
  const startUp = readFileSync("web/site/start-up.js", "utf8").replaceAll("\r", "");
  const policy = [
    "default-src 'self' data: blob:",
    `script-src ${scripts} 'sha256-${hashOf(startUp)}' 'wasm-unsafe-eval'`,
    "style-src 'self' 'unsafe-inline'",
    "worker-src 'self' blob:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const parts = {
    head: `<meta http-equiv="Content-Security-Policy" content="${policy}" />\n${head}`,
    script: `<script>${startUp}</script>\n${script}`,
  };
  return readFileSync("web/site/index.html", "utf8").replace(/<!-- (head|script) -->/g, (_, name) => parts[name]);
}

/** The licences of the npm packages that went into a bundle. */
function licencesOf({ inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
  );
  const texts = [...folders].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map(
        (name) =>
          `== ${folder.split("node_modules/").at(-1)} ==\n\n${readFileSync(`${folder}/${name}`, "utf8").trim()}\n`,
      ),
  );
  return `Tabquery's console includes these packages.\n\n${texts.join("\n")}`;
}

export async function buildSite(profile) {
  const isRelease = profile === "release";
  const common = {
    bundle: true,
    format: "esm",
    target: ["es2022", "chrome123", "firefox128", "safari17.5"],
    minify: isRelease,
    loader: { ".sql": "text" },
    logLevel: "warning",
  };
  const site = {
    ...common,
    entryPoints: ["web/site/main.tsx"],
    alias: { tabquery: resolve("dist/index.js") },
    plugins: [builtInLabs],
  };

  const { metafile } = await build({
    ...site,
    loader: { ...common.loader, ".woff2": "file" },
    splitting: true,
    entryNames: "[name]-[hash]",
    outdir: "dist/site",
    metafile: true,
  });
  const [script, { cssBundle }] = Object.entries(metafile.outputs).find(
    ([, { entryPoint }]) => entryPoint === site.entryPoints[0],
  );
  const licences = licencesOf(metafile);
  writeFileSync("dist/site/licences.txt", licences);
  writeFileSync(
    "dist/site/index.html",
    pageWith(
      "'self'",
      `<link rel="stylesheet" href="${basename(cssBundle)}" />`,
      `<script type="module" src="${basename(script)}"></script>`,
    ),
  );

  // Any change to the site changes the service worker, which is how a browser learns of a new version.
  const names = [...Object.keys(metafile.outputs).map((path) => basename(path)), "index.html", "licences.txt"];
  const version = hashOf(names.map((name) => hashOf(readFileSync(`dist/site/${name}`))).join());
  await build({
    ...common,
    format: "iife",
    entryPoints: ["web/site/offline/service-worker.js"],
    define: { FILES: JSON.stringify(names), VERSION: JSON.stringify(version) },
    outfile: "dist/site/service-worker.js",
  });

  // From file:// a page can import nothing, so the classroom file holds one classic script.
  const { outputFiles } = await build({
    ...site,
    loader: { ...common.loader, ".woff2": "dataurl" },
    format: "iife",
    outdir: "dist",
    write: false,
  });
  const [code, styles] = [".js", ".css"].map((ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text);
  // Inside a script, `<!--` changes how the HTML parser finds its end.
  const inline = code.replaceAll("<!--", "\\x3C!--");
  const credits = `<script type="text/plain">${licences}</script>`;
  writeFileSync(
    CLASSROOM,
    pageWith(`'sha256-${hashOf(inline)}'`, `<style>${styles}</style>`, `<script>${inline}</script>\n${credits}`),
  );
  if (isRelease && statSync(CLASSROOM).size > CLASSROOM_BYTES)
    stop(`${CLASSROOM} is over ${CLASSROOM_BYTES / 1e6} MB.`);

  const elementStyles = await build({ ...common, entryPoints: ["web/elements/elements.css"], write: false });
  await build({
    ...common,
    entryPoints: ["web/elements/index.tsx"],
    define: { ELEMENT_STYLES: JSON.stringify(elementStyles.outputFiles[0].text) },
    plugins: [packageAt("./index.js")],
    outfile: "dist/elements.js",
  });
  copyFileSync("web/elements/public.d.ts", "dist/elements.d.ts");

  await build({
    ...common,
    platform: "node",
    entryPoints: ["web/cli/terminal/main.ts"],
    // The YAML parser is CommonJS, and requires Node's own modules.
    banner: {
      js: `#!/usr/bin/env node\nconst require = (await import("node:module")).createRequire(import.meta.url);`,
    },
    plugins: [packageAt("./node.js")],
    outfile: "dist/cli.js",
  });
}
