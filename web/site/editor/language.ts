// GoogleSQL's tokens, for highlighting. The engine does the real parsing.

import { StreamLanguage, type StringStream, syntaxHighlighting } from "@codemirror/language";
import { classHighlighter } from "@lezer/highlight";
import { RESERVED } from "../../shared/names.js";

const words = (text: string): string[] => text.split(/\s+/);

export const KEYWORDS = new Set([
  ...RESERVED,
  ...words(`ALTER ASSERT BEGIN CALL CASCADE CLONE CLUSTER COLUMN COMMIT DECLARE DELETE DO DROP ELSEIF EXCEPTION EXECUTE
    EXPORT EXTEND EXTERNAL FUNCTION IMMEDIATE INSERT LANGUAGE LOAD LOOP MATCHED MATERIALIZED OFFSET OPTIONS OVERWRITE
    PIVOT PROCEDURE RAISE RENAME REPLACE RETURNS ROLLBACK SCHEMA SNAPSHOT SYSTEM_TIME TABLE TEMP TRANSACTION TRUNCATE
    UNPIVOT UPDATE VALUES VIEW WHILE`),
]);

export const TYPES = new Set(words("INT64 FLOAT64 NUMERIC BIGNUMERIC BOOL STRING BYTES"));

/** These are also common names for columns, so they count as types only before a literal. */
const LITERAL_TYPE = /^(DATE|TIME|DATETIME|TIMESTAMP|JSON)(?=\s*['"])/i;

interface State {
  /** What ends the string or comment that the last line left open. */
  closer: string;
}

function readToCloser(stream: StringStream, state: State): string {
  const isComment = state.closer === "*/";
  while (state.closer && !stream.eol()) {
    if (stream.match(state.closer)) state.closer = "";
    else if (stream.next() === "\\" && !isComment) stream.next();
  }
  if (state.closer.length === 1) state.closer = "";
  return isComment ? "comment" : "string";
}

function token(stream: StringStream, state: State): string | null {
  if (state.closer) return readToCloser(stream, state);
  if (stream.eatSpace()) return null;
  if (stream.match(/^(--|#).*/)) return "comment";
  const opener = stream.match(/^(?:\/\*|[rb]{0,2}('''|"""|'|"))/i) as RegExpMatchArray | null;
  if (opener) {
    state.closer = opener[1] ?? "*/";
    return readToCloser(stream, state);
  }
  if (stream.match(/^`(\\.|[^`])*`?/) || stream.match(/^@@?\w+/)) return "labelName";
  if (stream.match(/^(0x[\da-f]+|\d+\.?\d*(e[+-]?\d+)?)/i)) return "number";
  if (stream.match(LITERAL_TYPE)) return "typeName";
  const isMember = stream.string[stream.pos - 1] === ".";
  if (!stream.match(/^\w+/)) {
    stream.next();
    return null;
  }
  const word = stream.current().toUpperCase();
  if (!isMember && KEYWORDS.has(word)) return "keyword";
  if (stream.peek() === "(") return "macroName";
  return !isMember && TYPES.has(word) ? "typeName" : null;
}

export const googleSql = [
  StreamLanguage.define<State>({
    name: "googlesql",
    startState: () => ({ closer: "" }),
    token,
    languageData: { commentTokens: { line: "--" }, closeBrackets: { brackets: ["(", "[", "'", '"', "`"] } },
  }),
  syntaxHighlighting(classHighlighter),
];
