// What the build supplies. See scripts/site.mjs.

declare module "*.css";

declare module "*.sql" {
  const text: string;
  export default text;
}
