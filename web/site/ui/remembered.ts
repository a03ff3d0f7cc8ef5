import { type Signal, signal } from "@preact/signals";

/** A signal that localStorage keeps as JSON. Without a key, or where storage is blocked or full, it lasts for the visit. */
export function remembered<T>(key: string | undefined, initial: T): Signal<T> {
  const state = signal(initial);
  if (key === undefined) return state;
  try {
    state.value = JSON.parse(localStorage.getItem(`tabquery:${key}`) ?? "null") ?? initial;
  } catch {}
  state.subscribe((value) => {
    try {
      localStorage.setItem(`tabquery:${key}`, JSON.stringify(value));
    } catch {}
  });
  return state;
}
