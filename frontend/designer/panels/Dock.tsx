import { lazy, Suspense } from "react";
import { nodesOf } from "../document/team";
import { page } from "../page";
import { describe } from "../proposal/opening";
import { checks } from "../state/checks";
import { editor } from "../state/editor";
import { attempt } from "./attempt";
import { Checks } from "./Checks";
import { askForTask, dock } from "./dockState";
import { RunNote, TryIt } from "./TryIt";

const Routes = lazy(() => import("../routes/Routes"));

function CheckCount() {
  const problems = checks.use((state) => state.problems);
  const isEmpty = editor.use(({ draft }) => nodesOf(draft).size === 0);
  const tone = problems.some(({ severity }) => severity === "error") ? "danger" : "warn";
  return problems.length > 0 && !isEmpty && <span className={`badge ${tone}`}>{problems.length}</span>;
}

export function Dock() {
  const tab = dock.use((state) => state.tab);
  const isTall = attempt.use(({ run }) => run !== undefined && tab === "try") || tab === "routes";
  return (
    <section className={isTall ? "dock tall" : "dock"} aria-label="Checks and Try it">
      <div className="panel-head">
        <div className="tabs">
          <button
            type="button"
            aria-current={tab === "checks" || undefined}
            onClick={() => dock.set({ tab: "checks" })}
          >
            Checks <CheckCount />
          </button>
          <button type="button" aria-current={tab === "try" || undefined} onClick={askForTask}>
            Try it
          </button>
          {page.canEdit && (
            <button
              type="button"
              aria-current={tab === "routes" || undefined}
              onClick={() => dock.set({ tab: "routes" })}
            >
              Routes
            </button>
          )}
          {page.canEdit && (
            <button type="button" title="Have a model write a change, from your words" onClick={describe}>
              Describe…
            </button>
          )}
        </div>
        <RunNote />
      </div>
      <div className="panel-body" hidden={tab !== "checks"}>
        <Checks />
      </div>
      {/* Kept while hidden, so that the canvas goes on following the run. */}
      <div className="panel-body try-it" hidden={tab !== "try"}>
        <TryIt />
      </div>
      {tab === "routes" && (
        <div className="panel-body">
          <Suspense>
            <Routes />
          </Suspense>
        </div>
      )}
    </section>
  );
}
