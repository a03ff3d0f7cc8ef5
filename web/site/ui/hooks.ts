import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";

export interface Outcome<T> {
  readonly value?: T;
  readonly error?: Error;
  /** While this holds, `value` and `error` are those of the previous inputs. */
  readonly isPending: boolean;
}

/** Runs `work` once `inputs` have stood still for `delayMs`, and aborts it when they change. */
export function useAsync<T>(work: (signal: AbortSignal) => Promise<T>, inputs: unknown[], delayMs = 0): Outcome<T> {
  const [settled, setSettled] = useState<{ value?: T; error?: Error; inputs?: unknown[] }>({});
  useEffect(() => {
    const stale = new AbortController();
    const timer = setTimeout(async () => {
      const outcome = await work(stale.signal).then(
        (value) => ({ value }),
        (error: Error) => ({ error }),
      );
      if (!stale.signal.aborted) setSettled({ ...outcome, inputs });
    }, delayMs);
    return () => {
      clearTimeout(timer);
      stale.abort();
    };
    // biome-ignore lint/correctness/useExhaustiveDependencies: the caller lists them
  }, inputs);
  const isCurrent = settled.inputs?.every((input, at) => Object.is(input, inputs[at]));
  return { value: settled.value, error: settled.error, isPending: !isCurrent };
}

/** An element's inner size, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** Calls `move` with how far the pointer has gone since `start`, until it is let go. */
export function drag(start: PointerEvent, move: (x: number, y: number) => void): void {
  const handle = start.currentTarget as HTMLElement;
  start.preventDefault();
  handle.setPointerCapture(start.pointerId);
  handle.onpointermove = (event) => move(event.clientX - start.clientX, event.clientY - start.clientY);
  handle.addEventListener("lostpointercapture", () => Object.assign(handle, { onpointermove: null }), { once: true });
}
