// A query inside a link. It sits after the `#`, which a browser sends to no server.

export const SHARE_PREFIX = "#/share?";

export const linkTo = (sql: string): string =>
  `${location.href.split("#")[0]}${SHARE_PREFIX}${new URLSearchParams({ sql })}`;

/** With line breaks as the editor has them, so that positions in the text agree. */
export const sharedSql = (hash: string): string =>
  new URLSearchParams(hash.slice(SHARE_PREFIX.length)).get("sql")?.replace(/\r\n?/g, "\n") ?? "";
