// The site's entry.

import { render } from "preact";
import { App } from "./app.js";
import { Boot } from "./boot.js";
import { workOffline } from "./offline/update.js";
import "./site.css";

// A file that misses every drop zone must not replace the page.
for (const name of ["dragover", "drop"] as const) {
  addEventListener(name, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

// start-up.js has already said why, if this browser will not do.
if (!document.getElementById("unsupported")) {
  // The classroom file has no other file to keep. Where a browser refuses, the site still works online.
  if (document.querySelector("script[src]")) workOffline().catch(() => {});
  document.body.replaceChildren();
  render(
    <Boot>
      <App />
    </Boot>,
    document.body,
  );
}
