// One message of the guest's with all that came of it. Only what changed is drawn again, so focus and selection stay.
import type { Token } from "marked";
import { blockReader, lexed } from "../inspector/blocks";
import { drawn } from "../inspector/drawing";
import { element, fromGuest, make } from "./elements";
import { type Exchange, type Item, isOver } from "./shapes";
import { thumbs } from "./thumbs";

const NOTES: Partial<Record<Exchange["status"], string>> = {
  approval: "This is waiting for a person’s approval. You can keep writing, or come back later for the answer.",
  failed: "Something went wrong, and this was not finished. Please try again.",
  stopped: "Stopped.",
};

class Message {
  readonly element: HTMLElement;
  private readonly text = element("div", { className: "text prose", dir: "auto" });
  private readonly choices = element("div", { className: "choices" });
  private readonly blocksOf = blockReader();
  private blocks: { token: Token; nodes: ChildNode[] }[] = [];
  private shown = "";

  constructor(
    readonly first: Item,
    isNewSpeaker: boolean,
    choose: (choice: string) => void,
  ) {
    const name = element("div", { className: isNewSpeaker ? "name" : "unseen", dir: "auto" }, first.name);
    const button = (choice: string) => element("button", { type: "button", onclick: () => choose(choice) }, choice);
    this.choices.append(...first.choices.map(button));
    this.element =
      first.kind === "answer"
        ? fromGuest(first.text)
        : element("div", { className: "message" }, name, this.text, this.choices);
  }

  show(item: Item, isGrowing: boolean): void {
    this.choices.hidden = item.choices.length === 0;
    if (item.kind === "answer" || this.shown === `${isGrowing}${item.text}`) return;
    this.shown = `${isGrowing}${item.text}`;
    const tokens = isGrowing ? this.blocksOf(item.text) : lexed(item.text);
    const differs = this.blocks.findIndex(({ token }, index) => token.raw !== tokens[index]?.raw);
    for (const { nodes } of differs < 0 ? [] : this.blocks.splice(differs)) for (const node of nodes) node.remove();
    for (const token of tokens.slice(this.blocks.length)) {
      const block = make("", null, drawn(token, make));
      this.blocks.push({ token, nodes: [...block.childNodes] });
      this.text.append(block);
    }
  }
}

export class ExchangeView {
  readonly element = element("div", { className: "exchange" });
  private readonly end = element("div", { className: "end" });
  private readonly messages: Message[] = [];
  private ending = "";

  constructor(
    public exchange: Exchange,
    private readonly choose: (choice: string) => void,
  ) {
    this.element.append(exchange.task && fromGuest(exchange.task), this.end);
    this.show(exchange);
  }

  show(exchange: Exchange): void {
    this.exchange = exchange;
    const { items, status } = exchange;
    const stale = this.messages.findIndex(
      ({ first }, at) => first.kind !== items[at]?.kind || first.name !== items[at].name,
    );
    for (const message of stale < 0 ? [] : this.messages.splice(stale)) message.element.remove();
    items.forEach((item, at) => {
      let message = this.messages[at];
      if (!message) {
        message = new Message(item, item.name !== "" && item.name !== items[at - 1]?.name, this.choose);
        this.messages.push(message);
        this.end.before(message.element);
      }
      message.show(item, status === "working" && at === items.length - 1);
    });
    this.showEnding();
  }

  private showEnding(): void {
    const { id, status, speaker, thumb } = this.exchange;
    if (this.ending === `${status} ${speaker}`) return;
    this.ending = `${status} ${speaker}`;
    const dots = element("span", { className: "dots" }, element("i", null), element("i", null), element("i", null));
    const note = NOTES[status];
    this.end.replaceChildren(
      status === "working" ? element("div", { className: "working" }, dots, speaker && `${speaker} is writing`) : "",
      note ? element("p", { className: `state ${status}` }, note) : "",
      isOver(this.exchange) && status !== "stopped" ? thumbs(id, thumb) : "",
    );
  }

  /** What a screen reader says when the team stops to listen. */
  get spoken(): string {
    const { items, status } = this.exchange;
    const since = items.map((item) => item.kind).lastIndexOf("answer") + 1;
    return [
      ...this.messages
        .slice(since)
        .map((message) =>
          [...message.element.querySelectorAll(".name, .text > *, button")].map((part) => part.textContent).join(" "),
        ),
      NOTES[status] ?? "",
    ].join(" ");
  }
}
