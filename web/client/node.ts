// The package's entry for Node. It has the types of index.ts.

import { Database } from "./database.js";
import { node } from "./node/platform.js";
import type { OpenOptions } from "./options.js";

export * from "./api.js";

export function open(options: OpenOptions = {}): Promise<Database> {
  return Database.open(node, options);
}
