// A reply as it streams, drawn as the server will draw it once it ends.
import type { Token } from "marked";
import { createElement, Fragment, memo, type ReactNode, useMemo, useState } from "react";
import { blockReader } from "./blocks";
import { drawn, type Make } from "./drawing";

const make: Make<ReactNode> = (tag, attributes, ...children) => createElement(tag || Fragment, attributes, ...children);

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
  ({ token }: { token: Token }) => drawn(token, make),
  (a, b) => a.token.raw === b.token.raw,
);
