// `tabquery lab`: serves the site that comes with the package, on loopback, or checks and bakes labs.

import { once } from "node:events";
import { readdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, sep } from "node:path";
import { count, parseFlags, text, toggle } from "../flags.js";
import { UsageError } from "../host.js";
import { describeFlags } from "../run.js";
import { bakeLabs, checkLabs } from "./authoring.js";

/** A browser keeps a database for each port, so the same port finds the same work. */
const USUAL_PORT = 4747;

const FLAGS = {
  port: count(`The port; ${USUAL_PORT} unless given, and 0 for any that is free`),
  output: text("The file that bake writes; classroom.html unless given"),
  help: toggle("Show this", "h"),
};

const USAGE = `Usage: tabquery lab [FLAGS]                 Serve the console and the labs
       tabquery lab check FOLDER…           Play your own labs, and report their faults
       tabquery lab bake [FLAGS] FOLDER…    Check them, and write a classroom file that has them`;

const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".woff2": "font/woff2",
  ".txt": "text/plain; charset=utf-8",
};

export async function lab(words: readonly string[]): Promise<void> {
  const { values, operands } = parseFlags(words, FLAGS);
  if (values.help) return console.log(`${USAGE}\n\n${describeFlags(FLAGS)}`);
  const [action, ...folders] = operands;
  if (action === "check") return void (await checkLabs(folders));
  if (action === "bake") return bakeLabs(folders, values.output ?? "classroom.html");
  if (action) throw new UsageError(`Unknown action "${action}". Use check or bake.`);
  const site = new URL("site/", import.meta.url);
  const server = createServer(async (request, response) => {
    const name = request.url?.split("?")[0]?.slice(1) || "index.html";
    // Only a name that the folder lists is read.
    const isListed = (await readdir(site, { recursive: true }).catch((): string[] => [])).includes(
      name.replaceAll("/", sep),
    );
    const body = isListed && (await readFile(new URL(name, site)).catch(() => undefined));
    if (!body) return response.writeHead(404).end("Not found");
    return response
      .writeHead(200, {
        "content-type": TYPES[extname(name)] ?? "application/octet-stream",
        "cache-control": "no-cache",
      })
      .end(body);
  });
  const listen = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(values.port ?? USUAL_PORT).catch((error) => {
    if (error.code !== "EADDRINUSE" || values.port !== undefined) throw error;
    console.error(`Port ${USUAL_PORT} is taken, so another is used. Work done on one port does not show on another.`);
    return listen(0);
  });
  console.log(`Tabquery is at http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
}
