// A query inside a link. It sits after the `#`, which a browser sends to no server.

export const SHARE_PREFIX = "#/share?";

export const linkTo = (sql: string): string =>
  `${location.href.split("#")[0]}${SHARE_PREFIX}${new URLSearchParams({ sql })}`;

export const sharedSql = (hash: string): string =>
  new URLSearchParams(hash.slice(SHARE_PREFIX.length)).get("sql") ?? "";
