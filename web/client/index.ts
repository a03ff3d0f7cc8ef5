// The package's entry for browsers.

import { browser } from "./browser/platform.js";
import { Database } from "./database.js";
import type { OpenOptions } from "./options.js";

export * from "./api.js";

/**
 * Starts a database in a worker of its own. A new one has the project `local` and the dataset `main`.
 *
 * ```ts
 * const db = await open();
 * await db.load("sales", file);
 * const result = await db.query("SELECT county, SUM(total) AS total FROM sales GROUP BY county");
 * ```
 */
export function open(options: OpenOptions = {}): Promise<Database> {
  return Database.open(browser, options);
}
