// The site's entry.

import { render } from "preact";
import { App } from "./app.js";
import { Boot } from "./boot.js";
import "./site.css";

// A file that misses every drop zone must not replace the page.
for (const name of ["dragover", "drop"] as const) {
  addEventListener(name, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

document.body.replaceChildren();
render(
  <Boot>
    <App />
  </Boot>,
  document.body,
);
