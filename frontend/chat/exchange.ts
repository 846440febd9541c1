// One message of the guest's with all that came of it. Only what changed is drawn again, so focus and selection stay.
import { element, fromGuest } from "./elements";
import { attached, downloads } from "./files";
import { type Exchange, type Item, isOver } from "./shapes";
import { thumbs } from "./thumbs";

const NOTES: Partial<Record<Exchange["status"], string>> = {
  approval: "This is waiting for a person’s approval. You can keep writing, or come back later for the answer.",
  failed: "Something went wrong, and this was not finished. Please try again.",
  stopped: "Stopped.",
};
const BLOCKS = "p, ul, ol, li, blockquote, h1, h2, h3, h4, h5, h6, pre, pre > code, table, tbody, tr, td";

class Message {
  readonly element: HTMLElement;
  readonly text = element("div", { className: "text prose", dir: "auto" });
  private html = "";

  constructor(
    readonly first: Item,
    isNewSpeaker: boolean,
  ) {
    const name = element("div", { className: isNewSpeaker ? "name" : "unseen", dir: "auto" }, first.name);
    this.element =
      first.kind === "answer" ? fromGuest(first.text) : element("div", { className: "message" }, name, this.text);
  }

  /** The studio has made the HTML of Markdown, and cleaned it. */
  show(html: string): void {
    if (html !== this.html) this.text.innerHTML = html;
    this.html = html;
  }

  /** Plain text, until the studio next sends the whole. */
  append(text: string): void {
    let last: Element = this.text;
    while (last.lastElementChild?.matches(BLOCKS)) last = last.lastElementChild;
    last.append(text);
    this.html = "";
  }
}

export class ExchangeView {
  readonly element = element("div", { className: "exchange" });
  private readonly end = element("div", { className: "end" });
  private readonly messages: Message[] = [];
  private ending = "";

  constructor(public exchange: Exchange) {
    this.element.append(exchange.task && fromGuest(exchange.task, attached(exchange.attachments)), this.end);
    this.show(exchange);
  }

  get lastMessage(): Message | undefined {
    return this.messages.at(-1);
  }

  show(exchange: Exchange): void {
    this.exchange = exchange;
    const { items } = exchange;
    const stale = this.messages.findIndex(
      ({ first }, at) => first.kind !== items[at]?.kind || first.name !== items[at].name,
    );
    for (const message of stale < 0 ? [] : this.messages.splice(stale)) message.element.remove();
    items.forEach((item, at) => {
      let message = this.messages[at];
      if (!message) {
        message = new Message(item, item.name !== "" && item.name !== items[at - 1]?.name);
        this.messages.push(message);
        this.end.before(message.element);
      }
      if (item.kind !== "answer") message.show(item.text);
    });
    this.showEnding();
  }

  private showEnding(): void {
    const { id, status, speaker, thumb, files } = this.exchange;
    if (this.ending === `${status} ${speaker}`) return;
    this.ending = `${status} ${speaker}`;
    const dots = element("span", { className: "dots" }, element("i", null), element("i", null), element("i", null));
    const note = NOTES[status];
    this.end.replaceChildren(
      status === "working" ? element("div", { className: "working" }, dots, speaker && `${speaker} is writing`) : "",
      note ? element("p", { className: `state ${status}` }, note) : "",
      files.length > 0 ? downloads(files) : "",
      isOver(this.exchange) && status !== "stopped" ? thumbs(id, thumb) : "",
    );
  }

  /** What a screen reader says when the team stops to listen. */
  get spoken(): string {
    const { items, status } = this.exchange;
    const since = items.map((item) => item.kind).lastIndexOf("answer") + 1;
    // biome-ignore lint/performance/useDomNodeTextContent: paragraphs must not run together when they are read out
    const said = this.messages.slice(since).map(({ first, text }) => `${first.name}: ${text.innerText}`);
    return [...said, NOTES[status] ?? ""].join(" ");
  }
}
