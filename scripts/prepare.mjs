// npm's `prepare` hook: builds the package when it is packed or installed from a git URL.
// npm also runs the hook on a plain install in the checkout, which must stay quick.

import { relative } from "node:path";
import { root } from "./shell.mjs";

const isInCheckout = !relative(root, process.env.INIT_CWD ?? root).startsWith("..");
const isInstall = ["install", "ci"].includes(process.env.npm_command);
if (!(isInCheckout && isInstall)) await import("./build.mjs");
