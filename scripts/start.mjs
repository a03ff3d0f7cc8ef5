// npm start [-- --quick | --js-only]: builds, then serves the site on loopback as `tabquery lab` does.

await import("./build.mjs");
process.argv.splice(2, Infinity, "lab");
await import("../dist/cli.js");
