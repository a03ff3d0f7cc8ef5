// The `tabquery` command.

import { version } from "../../../package.json";
import { messageOf } from "../../shared/format.js";
import { UsageError } from "../host.js";
import { EXIT, runCommand } from "../run.js";
import { TerminalHost } from "./host.js";
import { lab } from "./lab.js";

const PROGRAM = {
  name: "tabquery",
  extras: { lab: "Serve the console and the labs, or check and bake your own", version: "Print the version" },
};

const words = process.argv.slice(2);
const [first, second] = words;

if (first === "version" || first === "--version") {
  console.log(version);
} else if (first === "lab" || (first === "help" && second === "lab")) {
  await lab(first === "lab" ? words.slice(1) : ["--help"]).catch((error) => {
    console.error(`Error: ${messageOf(error)}`);
    process.exitCode = error instanceof UsageError ? EXIT.misused : EXIT.failed;
  });
} else {
  const stopper = new AbortController();
  const host = new TerminalHost(stopper.signal);
  process.once("SIGINT", () => stopper.abort());
  // A reader such as `head` may leave before the last row.
  process.stdout.on("error", ({ code, message }: NodeJS.ErrnoException) => {
    if (code !== "EPIPE") console.error(`Error: ${message}`);
    process.exit(code === "EPIPE" ? EXIT.done : EXIT.failed);
  });
  process.exitCode = await runCommand(words, host, PROGRAM);
  await host.close();
}
