// The YAML tab: line numbers, going to a line, and a question before unsaved text is left behind.
const form = document.getElementById("source") as HTMLFormElement;
const text = document.getElementById("text") as HTMLTextAreaElement;
const lines = document.getElementById("lines") as HTMLElement;
const badge = document.getElementById("save-badge") as HTMLElement;

let isUnsaved = "unsaved" in form.dataset;

let mirrored: string[] = [];

/** Behind the text lies an unseen copy that wraps alike, a numbered block for each line. Only changed lines are redone. */
function numberLines(): void {
  const now = text.value.split("\n");
  const shared = Math.min(now.length, mirrored.length);
  let [head, tail] = [0, 0];
  while (head < shared && now[head] === mirrored[head]) head++;
  while (head + tail < shared && now.at(-1 - tail) === mirrored.at(-1 - tail)) tail++;
  const changed = document.createRange();
  changed.setStart(lines, head);
  changed.setEnd(lines, mirrored.length - tail);
  changed.deleteContents();
  const blocks = new DocumentFragment();
  for (const line of now.slice(head, now.length - tail)) blocks.appendChild(document.createElement("div")).append(line);
  changed.insertNode(blocks);
  mirrored = now;
  text.scrollTop = 0;
}

function goTo(line: number): void {
  const start = mirrored.slice(0, line - 1).reduce((sum, before) => sum + before.length + 1, 0);
  text.focus({ preventScroll: true });
  text.setSelectionRange(start, start + (mirrored[line - 1]?.length ?? 0));
  lines.children[line - 1]?.scrollIntoView({ block: "center" });
}

text.addEventListener("input", () => {
  isUnsaved = true;
  badge.textContent = "Not saved";
  badge.className = "badge warn";
  numberLines();
});
form.addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.line) goTo(Number(target.dataset.line));
});
form.addEventListener("submit", () => {
  isUnsaved = false;
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || text.readOnly) return;
  event.preventDefault();
  form.requestSubmit();
});
window.addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

numberLines();
if (isUnsaved) form.querySelector<HTMLElement>("[data-line]")?.click();

export {};
