// Behaviour that templates ask for with data attributes, since the content security policy allows no inline script.
import { nextTheme } from "./theme";
import { toast } from "./toast";

async function copy(source: HTMLElement | null): Promise<void> {
  if (!source) return;
  const isField = source instanceof HTMLInputElement || source instanceof HTMLTextAreaElement;
  if (window.isSecureContext) {
    await navigator.clipboard.writeText(isField ? source.value : (source.textContent ?? ""));
    toast("Copied.");
    return;
  }
  // Browsers keep the clipboard from pages on plain http.
  if (isField) source.select();
  else getSelection()?.selectAllChildren(source);
  toast("Selected. Press Ctrl+C to copy it.", "warn");
}

const CLICKS: Record<string, (value: string, control: Element) => void> = {
  "data-theme-toggle": nextTheme,
  "data-back": () => history.back(),
  "data-copy": (selector) => void copy(document.querySelector(selector)),
  "data-open-dialog": (selector) => document.querySelector<HTMLDialogElement>(selector)?.showModal(),
  "data-close-dialog": (_, control) => control.closest("dialog")?.close(),
};

function closeMenus(except: Element | null): void {
  for (const menu of document.querySelectorAll<HTMLDetailsElement>("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

export function listenForClicks(): void {
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    closeMenus(target);
    for (const [attribute, act] of Object.entries(CLICKS)) {
      const control = target.closest(`[${attribute}]`);
      if (control) act(control.getAttribute(attribute) ?? "", control);
    }
  });
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape") closeMenus(null);
  });
}

function confirmFirst(event: SubmitEvent): void {
  const question = event.submitter?.dataset.confirm ?? (event.target as HTMLFormElement).dataset.confirm;
  if (question && !window.confirm(question)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

export function listenForForms(): void {
  // Captured, so that the question comes before htmx sends anything.
  document.addEventListener("submit", confirmFirst, { capture: true });
  document.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement) target.closest<HTMLFormElement>("form[data-autosubmit]")?.requestSubmit();
  });
}
