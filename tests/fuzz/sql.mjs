// The families that damage SQL: whole statements from the golden files, and the patterns in functions' examples.

import { readdir, readFile } from "node:fs/promises";
import { pick, splice } from "./mutate.mjs";

const GOLDEN = new URL("../sql/", import.meta.url);
const STRING = /[rb]{0,2}(?:'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*")/gi;
const TOKEN = new RegExp(String.raw`${STRING.source}|\`[^\`]*\`|--.*|\d+\.?\d*|[@\w]+|\|>|\|\||[<>!]=|=>|\S`, "gi");
const CLAUSE =
  /^(SELECT|FROM|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|LIMIT|UNION|JOIN|LEFT|FULL|ON|WHEN|SET|\|>|[,;])$/;
const LONGEST_STATEMENT_MS = 500;

const VALUES =
  `NULL|0|-1|9223372036854775807|-9223372036854775808|1e308|0.5|''|b''|'é😀'|[]|[NULL]|STRUCT()|(1, 2)|TRUE|FALSE
  |COUNT(*)|ROW_NUMBER() OVER ()|(SELECT 1)|EXISTS(SELECT 1 LIMIT 0)|RAND()|ERROR('x')|JSON '[]'|DATE '9999-12-31'
  |NUMERIC '1e28'|INTERVAL 1 DAY|RANGE<DATE> '[NULL, NULL)'|GROUPING(1)|@p|?|*|@@row_count|DEFAULT`.split("|");
const WRAPPERS =
  `(SELECT #)|ARRAY(SELECT #)|[#]|STRUCT(#)|MAX(#)|SUM(#) OVER ()|IF(RAND() < 2, #, NULL)|IFERROR(#, NULL)
  |(SELECT ANY_VALUE(v) FROM UNNEST([#]) v)|WITH(v AS #, v)|# IN (SELECT #)|COALESCE(#, #)|CAST(# AS STRING)|-#`.split(
    "|",
  );
const PATTERN_PARTS =
  String.raw`% _ \ \\ * + ? *? | ^ $ . ( ) [ ] [^ { } {2,1} {1000} (? (?i) (?P<n> (?: [[:alpha:]] [: \Q \E \C \b
  \pL \p{ \x \x{110000} \0 \1 \9 \777 \d \W \z $. $[ [0] [-1] [*] .. [' ." [99999999999] [last] lax strict %E %E* %E*S %E4Y
  %E99S %Ez %O %c %s %Z %J %G %V %U %Q %- %0 %' %# %.* %*d %.999999f %999999999d %t %T %p YYYY RR MONTH HH12 FF9 SSSSS TZH A.M.
  9 0 G D V EEEE X MI PR S FM B L C é İ ß 😀 e308 e-400 0x - : / T Z +14:59 -00 24:00 60 9999 0000 P1Y 9223372036854775807`.split(
    /\s+/,
  );

const tokensOf = (sql) => (sql.match(TOKEN) ?? []).filter((token) => !token.startsWith("--"));
const kindOf = (token = "") =>
  /^[A-Z_]{2,}$/.test(token) ? "keyword" : /^[a-z`]/i.test(token) ? "name" : /^[\d'"]/.test(token);

/** Where the run of tokens ends that starts at `start`, is balanced, and stops before another clause. */
function clauseEnd(tokens, start) {
  let [end, depth] = [start, 0];
  for (; end < tokens.length; end++) {
    if (end > start && depth === 0 && CLAUSE.test(tokens[end])) break;
    depth += "([".includes(tokens[end]) - ")]".includes(tokens[end]);
    if (depth < 0) break;
  }
  return end;
}

/** A position of one of the tokens that `fits`, or of any if none does. */
function find(random, tokens, fits) {
  const positions = [...tokens.keys()].filter((at) => fits(tokens[at]));
  return pick(random, positions) ?? random(tokens.length);
}

/** Most changes keep the grammar, so that they get past the parser. */
function change(random, tokens, donor) {
  const way = random(10);
  if (way < 3) {
    const at = find(random, tokens, (token) => [true, "name"].includes(kindOf(token)));
    const replacement = way ? pick(random, WRAPPERS).replaceAll("#", () => tokens[at]) : pick(random, VALUES);
    tokens[at] = replacement;
  } else if (way < 6) {
    const [at, source] = [random(tokens.length), way === 3 ? donor : tokens];
    tokens[at] = source[find(random, source, (token) => kindOf(token) === kindOf(tokens[at]))];
  } else if (way < 9) {
    const at = find(random, tokens, (token) => CLAUSE.test(token));
    const from = find(random, donor, (token) => (way === 6 ? token === tokens[at] : CLAUSE.test(token)));
    const added = random(4) ? donor.slice(from, clauseEnd(donor, from)) : [];
    tokens.splice(at, way === 6 || !added.length ? clauseEnd(tokens, at) - at : 0, ...added);
  } else {
    tokens.splice(random(tokens.length), random(3), ...donor.slice(random(donor.length)).slice(0, random(3)));
  }
}

function damageStatement(random, sql, others) {
  if (random(12) === 0) return splice(random, Buffer.from(sql)).toString();
  const tokens = tokensOf(sql);
  for (let left = 1 + random(1 + random(4)); left > 0; left--) change(random, tokens, tokensOf(pick(random, others)));
  return tokens.join(" ").replaceAll(" . ", ".");
}

/** A refusal is a right answer, and so is being stopped: damage can make a loop endless. */
async function attempt(sql, call) {
  try {
    await call({ signal: AbortSignal.timeout(LONGEST_STATEMENT_MS) });
    return true;
  } catch (error) {
    if (error.reason && error.reason !== "internalError") return false;
    throw Object.assign(error, { message: `${error.message}\nin ${sql}` });
  }
}

async function goldenFiles() {
  const paths = (await readdir(GOLDEN, { recursive: true })).filter((path) => path.endsWith(".test")).sort();
  const texts = await Promise.all(paths.map((path) => readFile(new URL(path, GOLDEN), "utf8")));
  return texts.map((text) => [...text.matchAll(/^(?:\[[^\n>]*\])?>(.*?)\n---$/gms)].map(([, sql]) => sql.trim()));
}

function damageLiteral(random, literal) {
  const characters = [...literal.replace(/^\w*.|.$/g, "")];
  for (let left = 1 + random(4); left > 0; left--) {
    const own = characters.slice(random(characters.length)).slice(0, random(6)).join("");
    const part = pick(random, ["", own, pick(random, PATTERN_PARTS), pick(random, PATTERN_PARTS)]);
    characters.splice(random(characters.length + 1), random(3), part.repeat(random(20) ? 1 : 300));
  }
  const text = characters.join("");
  // Left as they are, the backslashes try the literal's own escapes.
  return literal.match(/^r?(b?)/i)[1] + (random(10) ? JSON.stringify(text) : `'${text}'`);
}

export const SQL_FAMILIES = {
  /** A case is a golden file: a damaged copy of each statement runs on the tables that the sound ones have made. */
  sql: {
    quickCases: 100,
    async seeds(db) {
      const [empty, rules] = [await db.save(), (await db.rules()).map(({ name }) => name)];
      return (await goldenFiles()).map((statements) => ({ empty, rules, statements }));
    },
    damage: (random, file) => ({
      ...file,
      damaged: file.statements.map((sql) => damageStatement(random, sql, file.statements)),
    }),
    async use(db, { empty, rules, statements, damaged }, random) {
      await db.restore(empty);
      for (const [at, sql] of damaged.entries()) {
        const options = { profile: !random(4), disabledRules: random(4) ? [] : rules.filter(() => random(2)) };
        if (await attempt(sql, (stop) => db.query(sql, { ...options, ...stop })))
          await attempt(sql, (stop) => db.advise(sql, stop));
        if (!/^(SELECT|WITH|FROM)\b/.test(statements[at]))
          await attempt(statements[at], (stop) => db.query(statements[at], stop));
      }
    },
  },
  /** Regular expressions, LIKE, JSON paths, format strings, and the text of numbers, dates and intervals. */
  patterns: {
    async seeds(db) {
      const examples = (await db.functions()).flatMap(({ examples }) => examples.map(({ sql }) => sql));
      return examples.filter((sql) => sql.match(STRING));
    },
    damage(random, example) {
      let left = random(example.match(STRING).length);
      return example.replace(STRING, (literal) =>
        left-- === 0 || !random(5) ? damageLiteral(random, literal) : literal,
      );
    },
    use(db, example) {
      const sql = /^(SELECT|WITH)\b/.test(example) ? example : `SELECT ${example}`;
      return attempt(sql, (stop) => db.query(sql, { useCache: false, ...stop }));
    },
  },
};
