// npm start [-- --quick]: builds, then serves the site on loopback.

import "./shell.mjs";

await import("./build.mjs");
const { context } = await import("esbuild");
const server = await context({});
const { port } = await server.serve({ servedir: "dist/site", host: "127.0.0.1" });
console.log(`Tabquery is at http://127.0.0.1:${port}/`);
