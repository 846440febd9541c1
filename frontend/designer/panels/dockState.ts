import { flushSync } from "react-dom";
import { createStore } from "../state/store";
import { attempt } from "./attempt";

/** The panel under the canvas. */
export const dock = createStore<{ tab: "checks" | "try" }>({ tab: attempt.get().run ? "try" : "checks" });

export function askForTask(): void {
  flushSync(() => dock.set({ tab: "try" }));
  document.querySelector<HTMLElement>(".dock .composer :is(input, textarea)")?.focus();
}
