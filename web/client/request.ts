import type { Call, Connection, Reply } from "./connection.js";
import type { CallOptions } from "./options.js";

/** Sends one request. The engine's side of the options is everything but the `CallOptions`. */
export function send<T>(connection: Connection, kind: string, options: object, call?: Call): Promise<Reply<T>> {
  const { signal, onProgress, ...request }: CallOptions = options;
  return connection.send(JSON.stringify({ [kind]: request }), { signal, onProgress, ...call });
}
