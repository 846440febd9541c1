// The server makes a page's form act once. These keep the browser from sending a repeat at all.

const DOUBLE_CLICK_MS = 600;

/** Drops the second click of a double click on a form's button, which may be a new page's by then. */
function dropSecondClick(event: MouseEvent): void {
  const button = event.target instanceof Element ? event.target.closest("button") : null;
  if (event.detail < 2 || button?.type !== "submit" || button.form?.method !== "post") return;
  event.preventDefault();
  event.stopPropagation();
}

/** htmx would queue a second press, and send it once the first is answered. */
function dropRepeatedPress(event: Event): void {
  const { elt, verb, triggeringEvent } = (event as CustomEvent).detail;
  if (verb !== "post" || !["click", "submit"].includes(triggeringEvent?.type)) return;
  const isRepeat = performance.now() - (pressed.get(elt) ?? -Infinity) < DOUBLE_CLICK_MS;
  if (isRepeat || elt.classList.contains("htmx-request")) event.preventDefault();
  else pressed.set(elt, performance.now());
}

const pressed = new WeakMap<Element, number>();

export function actOnce(): void {
  document.addEventListener("click", dropSecondClick, { capture: true });
  document.addEventListener("htmx:confirm", dropRepeatedPress);
}

/** A browser may bring a page back from memory on Back, as it was. One with unsent typing is left as it is. */
export function refreshOnBack(): void {
  let hasTyping = false;
  document.addEventListener("input", () => {
    hasTyping = true;
  });
  document.addEventListener("submit", () => {
    hasTyping = false;
  });
  window.addEventListener("pageshow", ({ persisted }) => {
    if (persisted && !hasTyping) location.reload();
  });
}
