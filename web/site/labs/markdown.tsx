// A lab's Markdown as elements. A lab may come from anyone, so HTML stays text and a picture is never fetched.

import { Copy } from "lucide-preact";
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, h, type VNode } from "preact";
import { Button } from "../ui/controls.js";
import { toast, toastError } from "../ui/toasts.js";

export function CodeBlock({ text }: { text: string }): VNode {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied"), toastError);
  return (
    <div class="lab-code">
      <pre>{text}</pre>
      {navigator.clipboard && <Button icon={Copy} label="Copy" onClick={copy} />}
    </div>
  );
}

const drawAll = (tokens: readonly Token[] = []): ComponentChildren[] => (tokens as MarkedToken[]).map(draw);

function draw(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "paragraph":
      return h("p", null, drawAll(token.tokens));
    case "heading":
      return h("h3", null, drawAll(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, drawAll(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list":
      return h(token.ordered ? "ol" : "ul", null, drawAll(token.items));
    case "list_item":
      return h("li", null, drawAll(token.tokens));
    case "codespan":
      return h("code", null, token.text);
    case "code":
      return <CodeBlock text={token.text} />;
    case "table": {
      const row = (tag: string, cells: typeof token.header) =>
        h("tr", null, ...cells.map(({ tokens }) => h(tag, null, drawAll(tokens))));
      const body = h("tbody", null, ...token.rows.map((cells) => row("td", cells)));
      return h("table", null, h("thead", null, row("th", token.header)), body);
    }
    case "link": {
      const link = { href: token.href, title: token.href, target: "_blank", rel: "noopener noreferrer" };
      return token.href.startsWith("https://") ? h("a", link, drawAll(token.tokens)) : drawAll(token.tokens);
    }
    case "text":
      return token.tokens ? drawAll(token.tokens) : token.text;
    default:
      return "text" in token ? token.text : null;
  }
}

export const Markdown = ({ tokens }: { tokens: readonly Token[] }): VNode => (
  <div class="lab-prose">{drawAll(tokens)}</div>
);

/** One line of Markdown. */
export const Inline = ({ text }: { text: string }): VNode => <span>{drawAll(Lexer.lexInline(text))}</span>;
