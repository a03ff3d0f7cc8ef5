// The browser's worker.

import { schedule } from "../scheduler.js";

// A message to oneself returns in 0.02 ms; `setTimeout` takes 4 ms.
const { port1, port2 } = new MessageChannel();
const paused: (() => void)[] = [];
port1.onmessage = () => paused.shift()?.();

const handle = schedule(
  (message, transfer) => postMessage(message, { transfer }),
  () =>
    new Promise((resolve) => {
      paused.push(resolve);
      port2.postMessage(null);
    }),
);
self.onmessage = (event) => handle(event.data);
