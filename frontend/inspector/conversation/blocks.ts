// Markdown that is still being written, as tokens. The rules are those of swarmstudio/web/markup.py.
import { Marked, type Token } from "marked";
import remend from "remend";

const nothing = () => undefined;
/** HTML and bare addresses are plain text. */
const MARKDOWN = new Marked({ breaks: true, tokenizer: { html: nothing, tag: nothing, url: nothing } });
/** Only what adds a closing mark: the rest would hide text, such as the open bracket of a JSON list. */
const REPAIRING = { links: false, images: false, htmlTags: false, katex: false, comparisonOperators: false };
/** More text can still join the last block to the one before it, across a blank line. */
const UNSETTLED = 3;

/** Gives a function from all the text so far to its blocks, which reads only the last few again. */
export function blockReader(): (text: string) => Token[] {
  let settled: Token[] = [];
  return (text) => {
    const read = settled.map((block) => block.raw).join("");
    const blocks = text.startsWith(read) ? [...settled, ...lexed(text.slice(read.length))] : lexed(text);
    settled = blocks.slice(0, -UNSETTLED);
    return withMarksClosed(blocks);
  };
}

/** So that `**bo` is bold already. */
function withMarksClosed(blocks: Token[]): Token[] {
  const last = blocks.at(-1);
  if (!last || last.type === "code") return blocks;
  const fixed = remend(last.raw, REPAIRING);
  return fixed === last.raw ? blocks : [...blocks.slice(0, -1), ...lexed(fixed)];
}

function lexed(text: string): Token[] {
  try {
    return MARKDOWN.lexer(text);
  } catch {
    // A model stuck on `> > >` nests deeper than the stack goes.
    return [{ type: "paragraph", raw: text, text, tokens: [{ type: "text", raw: text, text }] }];
  }
}
