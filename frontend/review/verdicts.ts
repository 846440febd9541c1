const isField = (element: unknown): element is HTMLElement =>
  element instanceof HTMLElement && element.matches("input, textarea, select");

/** A key presses, or moves to, the control that has it as its data-key. */
export function pressKey(event: KeyboardEvent, within: ParentNode): void {
  if (isField(event.target)) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  // A held key would judge runs that nobody has read.
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = within.querySelector<HTMLElement>(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  control.click();
}

function aimAt(turn: string): void {
  const field = document.querySelector<HTMLInputElement>("#review-turn");
  if (field) field.value = turn;
}

/** Keeps the form aimed at the turn that was picked, in the queue or in the inspector. */
export function followTurn(): void {
  document.addEventListener("inspector:turn", (event) => aimAt(String((event as CustomEvent).detail ?? "")));
  document.querySelector("#review-panel")?.addEventListener("htmx:afterSwap", ({ target }) => {
    const isFresh = target instanceof Element && target.id === "review-panel" && !target.querySelector("[role=alert]");
    if (isFresh) aimAt(new URLSearchParams(location.search).get("turn") ?? "");
  });
  for (const button of document.querySelectorAll<HTMLElement>(".queue [data-turn]")) {
    button.addEventListener("click", () => {
      aimAt(button.dataset.turn ?? "");
      document.querySelector<HTMLElement>("#review-note")?.focus();
    });
  }
}
