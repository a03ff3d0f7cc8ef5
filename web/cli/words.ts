// Splits typed text into commands and words as a POSIX shell does, with no expansion of any kind.

const PIECE =
  /(?<gap>[ \t\r]+|\\\r?\n)|(?<end>[\n;])|'(?<single>[^']*)'|"(?<double>(?:[^"\\]|\\.)*)"|\\(?<escaped>.)|(?<bare>[^\s;'"\\]+|\s)/sy;

/** Undefined if the text is unfinished: inside quotes, or after a backslash. */
export function splitCommands(text: string): string[][] | undefined {
  const commands: string[][] = [[]];
  let isInWord = false;
  for (let at = 0; at < text.length;) {
    if (!isInWord && text[at] === "#") {
      at = `${text}\n`.indexOf("\n", at);
      continue;
    }
    PIECE.lastIndex = at;
    const { gap, end, single, double, escaped, bare } = PIECE.exec(text)?.groups ?? {};
    if (!PIECE.lastIndex) return undefined;
    at = PIECE.lastIndex;
    const words = commands.at(-1) ?? [];
    if (end) commands.push([]);
    if (gap || end) isInWord = false;
    else {
      const part = single ?? double?.replace(/\\(["\\$`])|\\\n/g, "$1") ?? escaped ?? bare;
      words.push(`${isInWord ? words.pop() : ""}${part}`);
      isInWord = true;
    }
  }
  return commands.filter((words) => words.length);
}
