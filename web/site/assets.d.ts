// What the build supplies. See scripts/site.mjs.

declare module "*.css";

declare module "*.sql" {
  const text: string;
  export default text;
}

declare module "built-in-labs" {
  /** For each lab, its files' text by name. */
  const labs: Record<string, string>[];
  export default labs;
}
