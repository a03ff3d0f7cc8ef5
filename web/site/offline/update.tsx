// Installs the service worker, and offers a new version once all of it has arrived.

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import { Notice } from "../ui/controls.js";

const waiting = signal<ServiceWorker | undefined>(undefined);

/** Rejects where there can be no service worker: on plain HTTP, or with storage blocked. */
export async function workOffline(): Promise<void> {
  const registration = await navigator.serviceWorker.register("service-worker.js");
  function look(): void {
    // The first version has none to replace.
    waiting.value = (registration.active && registration.waiting) || undefined;
    registration.installing?.addEventListener("statechange", look);
  }
  registration.addEventListener("updatefound", look);
  look();
}

export function UpdateOffer({ isStored }: { isStored: boolean }): VNode | null {
  const worker = waiting.value;
  if (!worker) return null;
  function update(): void {
    if (worker?.state !== "installed") location.reload();
    worker?.addEventListener("statechange", () => worker.state === "activated" && location.reload());
    worker?.postMessage("take over");
  }
  return (
    <Notice>
      A new version of Tabquery is ready.{" "}
      {isStored ? "Your tables and progress are kept." : "Download your work first."}{" "}
      <button type="button" class="link" onClick={update}>
        Reload to use it
      </button>
    </Notice>
  );
}
