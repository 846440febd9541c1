// “Should have gone to…” on a run's own page. The review queue has the same form in its page.
import { pressKey } from "./verdicts";

declare const htmx: { ajax: (verb: string, url: string, target: Element) => Promise<void> };

export function offerCorrection(dialog: HTMLDialogElement): void {
  const slot = dialog.querySelector("#correction-form") as HTMLElement;
  const open = async (turn: unknown) => {
    slot.replaceChildren();
    dialog.showModal();
    await htmx.ajax("get", `${dialog.dataset.url}?turn=${Number(turn) > 0 ? Number(turn) : ""}`, slot);
  };
  document.addEventListener("inspector:correct", (event) => open((event as CustomEvent).detail));
  document.addEventListener("keydown", (event) => {
    if (dialog.open) return pressKey(event, dialog);
    const isBusy = (event.target as Element).closest("input, textarea, select, dialog");
    if (event.key.toLowerCase() !== "c" || isBusy || event.ctrlKey || event.metaKey || event.altKey) return;
    void open(new URLSearchParams(location.search).get("turn"));
  });
  slot.addEventListener("htmx:afterSwap", () => slot.querySelector("form")?.focus());
}
