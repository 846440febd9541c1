import { createRoot } from "react-dom/client";
import { AskForm } from "./conversation/Ask";
import { Inspector } from "./Inspector";
import { refreshNeedsYou } from "./state/needsYou";
import { connectAhead } from "./state/useLiveRun";

function showRun(): void {
  const inspector = document.getElementById("inspector");
  if (!inspector) return;
  const page = JSON.parse(document.getElementById("run-page")?.textContent ?? "");
  createRoot(inspector).render(<Inspector page={page} />);
}

/** The "Needs you" page answers with the same controls. */
function showQuestions(): void {
  for (const slot of document.querySelectorAll<HTMLElement>("[data-ask]")) {
    const { run, ...ask } = JSON.parse(slot.dataset.ask ?? "");
    const settled = (counted: boolean) => {
      slot.closest("[data-question]")?.classList.add(counted ? "answered" : "dropped");
      refreshNeedsYou();
    };
    createRoot(slot).render(<AskForm run={run} ask={ask} onSettled={settled} />);
  }
}

const run = document.currentScript?.dataset.run;
if (run) connectAhead(run);
document.addEventListener("DOMContentLoaded", showRun);
document.addEventListener("DOMContentLoaded", showQuestions);
