// A reply as it streams, drawn as swarmstudio/web/markup.py will draw it once it ends. Tokens become elements and never
// HTML, so a model's text stays text.
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { blockReader } from "./blocks";

type Draw = (tokens: Token[]) => ReactNode;

const DEEPEST = 20;
const SCHEMES = ["http:", "https:", "mailto:"];

export function StreamedText({ text }: { text: string }) {
  const [blocksOf] = useState(blockReader);
  const blocks = useMemo(() => blocksOf(text), [blocksOf, text]);
  return (
    <div className="prose writing" dir="auto">
      {blocks.map((token, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: blocks are only ever added at the end
        <Block key={index} token={token} />
      ))}
    </div>
  );
}

const Block = memo(
  ({ token }: { token: Token }) => drawn(token, 0),
  (a, b) => a.token.raw === b.token.raw,
);

function drawn(given: Token, depth: number): ReactNode {
  if (depth > DEEPEST) return given.raw;
  const token = given as MarkedToken;
  const all: Draw = (tokens) => createElement(Fragment, null, ...tokens.map((inner) => drawn(inner, depth + 1)));
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "heading":
      return createElement(`h${token.depth}`, null, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
      return createElement(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return createElement(token.type);
    case "del":
      return token.raw.startsWith("~~") ? <s>{all(token.tokens)}</s> : <>~{all(token.tokens)}~</>;
    case "list":
      return token.ordered ? <ol start={Number(token.start)}>{all(token.items)}</ol> : <ul>{all(token.items)}</ul>;
    case "list_item":
      return <li>{all(token.tokens)}</li>;
    case "code":
      return (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it may scroll, so the keyboard must reach it
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
      return link(token, all);
    case "image":
      return <>!{link(token, all)}</>;
    case "table":
      return table(token, all);
    case "text":
      return token.tokens ? all(token.tokens) : decoded(token.raw);
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

function link({ href, tokens, raw }: Tokens.Link | Tokens.Image, all: Draw): ReactNode {
  const url = URL.parse(decoded(href), location.href);
  if (!url || !SCHEMES.includes(url.protocol)) return raw.replace(/^!/, "");
  return (
    <a href={url.href} target="_blank" rel="noopener noreferrer nofollow">
      {all(tokens)}
    </a>
  );
}

function table({ header, rows }: Tokens.Table, all: Draw): ReactNode {
  const row = (cells: Tokens.TableCell[]) =>
    createElement("tr", null, ...cells.map((cell) => createElement(cell.header ? "th" : "td", null, all(cell.tokens))));
  return (
    <table>
      <thead>{row(header)}</thead>
      {createElement("tbody", null, ...rows.map(row))}
    </table>
  );
}

/** Character references, such as `&amp;`. The parser is given one at a time, and so never a tag. */
const decoded = (text: string): string =>
  text.replace(/&#?\w+;/g, (name) => new DOMParser().parseFromString(name, "text/html").body.textContent || " ");
