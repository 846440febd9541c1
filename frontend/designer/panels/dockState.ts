import { flushSync } from "react-dom";
import { createStore } from "../state/store";

/** The panel under the canvas. */
export const dock = createStore<{ tab: "checks" | "try" }>({ tab: "checks" });

export function askForTask(): void {
  flushSync(() => dock.set({ tab: "try" }));
  document.querySelector<HTMLElement>(".dock .composer :is(input, textarea)")?.focus();
}
