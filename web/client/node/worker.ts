// Node's worker. It pauses with `setImmediate`, because a MessageChannel here starves other messages.

import { setImmediate } from "node:timers/promises";
import { parentPort } from "node:worker_threads";
import { schedule } from "../scheduler.js";

parentPort?.on(
  "message",
  schedule((message, transfer) => parentPort?.postMessage(message, transfer), setImmediate),
);
