// The chat page. The studio holds the conversation, so after a reload or a lost connection it is simply read again.
import { byId, fromGuest } from "./elements";
import { ExchangeView } from "./exchange";
import { attached, offerAttaching, putBack, takeChosen } from "./files";
import { leftThread, post, postMessage, Refusal, read, site, unsent } from "./server";
import { type Exchange, isOver, type Outgoing, type Update } from "./shapes";

const LONGEST_PAUSE_MS = 8000;
const scroller = byId("scroller");
const box = byId<HTMLTextAreaElement>("message");
const problem = byId("problem");

let thread: string | null = null;
let views: ExchangeView[] = [];
let kept: string[] = [];
const fromBefore: Outgoing[] = JSON.parse(unsent.get() || "[]");
/** Files do not outlast a reload, so a message that had some is not sent without them. */
const outbox = fromBefore.filter(({ files }) => !files?.length);
/** Taken by the studio, and shown from here until the conversation has been read again. */
let delivered: Outgoing[] = [];
let reading: AbortController | undefined;
let isSending = false;
let hasLoaded = false;

const current = (): Exchange | undefined => views.at(-1)?.exchange;
const isLive = (): boolean => kept.length > 0 || views.some(({ exchange }) => !isOver(exchange));

const filesOf = ({ files = [] }: Outgoing): string => attached(files.map(({ name }) => name));

function tell(text: string, kind = "refused"): void {
  problem.className = text && kind;
  if (problem.textContent !== text) problem.textContent = text;
}

/** Waits longer after each failure, but not once the network is back. */
function pause(failures: number): Promise<unknown> {
  return new Promise((resume) => {
    setTimeout(resume, Math.min(250 * 2 ** failures, LONGEST_PAUSE_MS));
    addEventListener("online", resume, { once: true });
  });
}

/** Follows the end of the conversation, unless the guest has scrolled up to read. */
function draw(change: () => void = () => {}): void {
  const isAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 60;
  change();
  byId("unsent").replaceChildren(
    ...kept.map((text) => fromGuest(text, "Received. It will be answered next.")),
    ...delivered.map((sent) => fromGuest(sent.text, filesOf(sent))),
    ...outbox.map((next) => fromGuest(next.text, problem.className === "offline" ? "Not sent yet" : filesOf(next))),
  );
  byId("welcome").hidden = !hasLoaded || views.length + delivered.length + outbox.length > 0;
  byId("restart").hidden = views.length === 0;
  byId("stop").hidden = current()?.status !== "working";
  box.placeholder = current()?.status === "question" ? "Write your answer" : "Write a message";
  if (isAtEnd) scroller.scrollTop = scroller.scrollHeight;
}

function clear(): void {
  views = [];
  kept = [];
  thread = null;
  byId("exchanges").replaceChildren();
}

function show(exchange: Exchange): void {
  let view = views.find((found) => found.exchange.id === exchange.id);
  const before = view?.exchange.status;
  if (view) view.show(exchange);
  else {
    view = new ExchangeView(exchange);
    views.push(view);
    byId("exchanges").append(view.element);
  }
  if (hasLoaded && exchange.status !== before && exchange.status !== "working") {
    byId("spoken").textContent = view.spoken;
    if (site) parent.postMessage("news", site);
  }
}

function hear(update: Update): void {
  if ("exchange" in update) show(update.exchange);
  else if ("append" in update) views.at(-1)?.lastMessage?.append(update.append);
  else if ("last" in update) views.at(-1)?.lastMessage?.show(update.last);
  else {
    const ids = update.exchanges.map(({ id }) => id);
    const lostOne = views.some(({ exchange }) => !isOver(exchange) && !ids.includes(exchange.id));
    if (update.thread !== thread) clear();
    else if (lostOne) views.pop()?.element.remove();
    if (delivered.length > 0) leftThread.set("");
    if (update.thread !== leftThread.get()) {
      ({ thread, kept } = update);
      update.exchanges.forEach(show);
    }
    delivered = [];
    hasLoaded = true;
    if (problem.className === "offline") tell("");
  }
}

async function follow(): Promise<void> {
  reading?.abort();
  for (let failures = 0, idle = 0; ; idle++) {
    const mine = new AbortController();
    reading = mine;
    const after = views.filter(({ exchange }) => isOver(exchange)).at(-1)?.exchange.number ?? 0;
    try {
      await read(`thread=${thread ?? ""}&after=${after}`, mine, (update) => {
        failures = 0;
        if ("exchange" in update) idle = 0;
        if (reading === mine) draw(() => hear(update));
      });
      if (!isLive()) return;
    } catch (error) {
      if (reading !== mine) return;
      if (error instanceof Refusal && error.status !== 429) return tell(error.message);
      if (++failures > 1) tell("The connection is lost. Trying again…", "offline");
    }
    await pause(Math.max(failures, idle - 2));
    if (reading !== mine) return;
  }
}

function send(text: string, files: File[]): void {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const isFirst = hasLoaded && !thread && outbox.length + delivered.length === 0;
  outbox.push({ text, key, new_thread: isFirst, files });
  unsent.set(JSON.stringify(outbox));
  tell("");
  draw();
  scroller.scrollTop = scroller.scrollHeight;
  void deliver();
}

async function deliver(): Promise<void> {
  if (isSending) return;
  isSending = true;
  for (let failures = 0, next = outbox[0]; next; next = outbox[0]) {
    try {
      await postMessage(next);
      delivered.push(...outbox.splice(0, 1));
      void follow();
    } catch (error) {
      if (error instanceof Refusal) {
        // What the guest wrote goes back in the box, so none of it is lost.
        putBack(outbox.flatMap(({ files }) => files ?? []));
        setDraft([...outbox.splice(0).map(({ text }) => text), box.value].filter(Boolean).join("\n"));
        tell(error.message);
      } else tell("The connection is lost. Trying again…", "offline");
    }
    unsent.set(JSON.stringify(outbox));
    draw();
    if (outbox[0] === next) await pause(++failures);
  }
  isSending = false;
}

function setDraft(text: string): void {
  if (box.value !== text) box.value = text;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

/** On a phone, the keyboard would cover the conversation. */
function focusOnOpening(): void {
  if (!matchMedia("(pointer: coarse)").matches) box.focus();
}

const form = byId<HTMLFormElement>("composer");
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = box.value.trim();
  setDraft("");
  const files = takeChosen();
  if (text || files.length > 0) send(text, files);
  box.focus();
});
box.addEventListener("input", () => setDraft(box.value));
box.addEventListener("keydown", (event) => {
  // Enter also ends a word in an input method, which Safari tells only by its key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
});
byId("stop").addEventListener("click", () => {
  post("stop", { run: current()?.id }).catch(() => tell("That could not be stopped. Please try again."));
  box.focus();
});
byId("restart").addEventListener("click", () => {
  if (isLive() && !confirm("You will not see the answer that is on its way. Start a new chat?")) return;
  leftThread.set(thread ?? "");
  reading?.abort();
  reading = undefined;
  tell("");
  draw(clear);
  box.focus();
});
// Another tab or device may have carried the conversation on.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && !isSending) void follow();
});

if (site) {
  const close = () => parent.postMessage("close", site ?? "");
  byId("close").hidden = false;
  byId("close").addEventListener("click", close);
  addEventListener("keydown", ({ key, isComposing }) => key === "Escape" && !isComposing && close());
  addEventListener("message", ({ source, data }) => source === parent && data === "focus" && focusOnOpening());
} else focusOnOpening();
offerAttaching(tell);
if (outbox.length < fromBefore.length) {
  setDraft(fromBefore.flatMap((message) => (outbox.includes(message) ? [] : message.text)).join("\n"));
  unsent.set(JSON.stringify(outbox));
  tell("Your last message may not have been sent. To send it again, attach its files.");
}
draw();
void (outbox.length > 0 ? deliver().then(follow) : follow());
