import { flushSync } from "react-dom";
import { page } from "../page";
import { createStore } from "../state/store";
import { attempt } from "./attempt";

type Tab = "checks" | "try" | "routes";

function firstTab(): Tab {
  if (page.canEdit && new URLSearchParams(location.search).has("routes")) return "routes";
  return attempt.get().run ? "try" : "checks";
}

/** The panel under the canvas. */
export const dock = createStore<{ tab: Tab }>({ tab: firstTab() });

export function askForTask(): void {
  flushSync(() => dock.set({ tab: "try" }));
  document.querySelector<HTMLElement>(".dock .composer :is(input, textarea)")?.focus();
}
