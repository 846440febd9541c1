// Markdown's tokens, drawn as swarmstudio/web/markup.py draws them. They become elements and never HTML, so a model's
// text stays text. The inspector makes the elements with React, and the chat without.
import type { MarkedToken, Token, Tokens } from "marked";

/** With no tag, a fragment. */
export type Make<Drawn> = (tag: string, attributes: object | null, ...children: (Drawn | string)[]) => Drawn;

const DEEPEST = 20;
const SCHEMES = ["http:", "https:", "mailto:"];

export function drawn<Drawn>(given: Token, make: Make<Drawn>, depth = 0): Drawn | string {
  if (depth > DEEPEST) return given.raw;
  const token = given as MarkedToken;
  const all = (tokens: Token[]) => make("", null, ...tokens.map((inner) => drawn(inner, make, depth + 1)));
  switch (token.type) {
    case "space":
    case "def":
      return "";
    case "paragraph":
      return make("p", null, all(token.tokens));
    case "heading":
      return make(`h${token.depth}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
      return make(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return make(token.type, null);
    case "del":
      return token.raw.startsWith("~~")
        ? make("s", null, all(token.tokens))
        : make("", null, "~", all(token.tokens), "~");
    case "list":
      return make(token.ordered ? "ol" : "ul", token.ordered ? { start: Number(token.start) } : null, all(token.items));
    case "list_item":
      return make("li", null, all(token.tokens));
    case "code":
      // It may scroll, so the keyboard must reach it.
      return make("pre", { tabIndex: 0 }, make("code", null, token.text));
    case "codespan":
      return make("code", null, token.text);
    case "link":
      return link(token, make, all(token.tokens));
    case "image":
      return make("", null, "!", link(token, make, all(token.tokens)));
    case "table": {
      const row = (cells: Tokens.TableCell[]) =>
        make("tr", null, ...cells.map((cell) => make(cell.header ? "th" : "td", null, all(cell.tokens))));
      return make("table", null, make("thead", null, row(token.header)), make("tbody", null, ...token.rows.map(row)));
    }
    case "text":
      return token.tokens ? all(token.tokens) : decoded(token.raw);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

function link<Drawn>({ href, raw }: Tokens.Link | Tokens.Image, make: Make<Drawn>, text: Drawn): Drawn | string {
  const address = decoded(href);
  const url = URL.canParse(address, location.href) ? new URL(address, location.href) : null;
  if (!url || !SCHEMES.includes(url.protocol)) return raw.replace(/^!/, "");
  return make("a", { href: url.href, target: "_blank", rel: "noopener noreferrer nofollow" }, text);
}

/** Character references, such as `&amp;`. The parser is given one at a time, and so never a tag. */
const decoded = (text: string): string =>
  text.replace(/&#?\w+;/g, (name) => new DOMParser().parseFromString(name, "text/html").body.textContent || " ");
