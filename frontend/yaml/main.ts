// The YAML tab: line numbers, going to a line, and a question before unsaved text is left behind.
const form = document.getElementById("source") as HTMLFormElement;
const text = document.getElementById("text") as HTMLTextAreaElement;
const lines = document.getElementById("lines") as HTMLElement;
const badge = document.getElementById("save-badge") as HTMLElement;

let isUnsaved = "unsaved" in form.dataset;

function numberLines(): void {
  lines.textContent = Array.from(text.value.split("\n"), (_, index) => index + 1).join("\n");
  lines.scrollTop = text.scrollTop;
}

function goTo(line: number): void {
  const all = text.value.split("\n");
  const start = all.slice(0, line - 1).reduce((sum, before) => sum + before.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (all[line - 1]?.length ?? 0));
  text.scrollTop = line * Number.parseFloat(getComputedStyle(text).lineHeight) - text.clientHeight / 2;
}

text.addEventListener("scroll", () => lines.scrollTo(0, text.scrollTop));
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
