import { classes, duration, levelOf } from "../format";
import type { Page } from "../page";
import type { StatusRow } from "../rows";
import { startAndOpen, useToastedAction } from "../state/requests";
import type { Scene } from "../state/scene";
import { attachmentIds, MadeFiles } from "./Files";

const LIMITS: Record<string, string> = {
  max_handoffs: "max_handoffs",
  max_iterations: "max_iterations",
  execution_timeout: "execution_timeout",
  node_timeout: "node_timeout",
  repetitive_handoff: "repetitive_handoff_detection_window",
  max_model_calls: "max_model_calls",
  max_items: "max_items",
  max_total_tokens: "max_total_tokens",
  max_cost: "max_cost",
};

const ENDINGS: Record<string, string> = { stop_phrase: "✓ Ended by the stop phrase", blocked: "Blocked by a guard" };

/** Why a run ended badly, and the ways on from there. */
export function Ending({ page, scene, onChange }: { page: Page; scene: Scene; onChange: () => void }) {
  const { busy, act } = useToastedAction();
  const { run } = scene;
  if (run?.status !== "failed" && run?.status !== "cancelled") return null;
  const limit = run.capped ? undefined : LIMITS[run.reason ?? ""];
  // A nested team's limit is named as such in the message.
  const level = levelOf(scene.turns.at(-1)?.node ?? "");
  const field = new URLSearchParams({
    ...(level && run.message.includes(level) && { node: level }),
    field: `limits.${limit}`,
  });
  const carryOn = () => act(() => startAndOpen(`/runs/${page.id}/fork/`, { revision: page.revision }));
  return (
    <div className={run.status === "failed" ? "notice danger ending-note" : "notice ending-note"} role="alert">
      <span>
        <bdi>{run.message}</bdi> {run.status === "failed" && !run.capped && <code>{run.reason}</code>}
      </span>
      <span className="actions">
        {run.capped && page.mayAct && <a href="/models/#spend-title">See your spend and cap</a>}
        {limit && page.mayEdit && <a href={`${page.teamUrl}?${field}`}>Change the limit</a>}
        {page.mayFork && run.reason !== "stalled" && (
          <>
            <button type="button" className="button small" onClick={onChange}>
              Continue with changes…
            </button>
            <button type="button" className="button small primary" disabled={busy} onClick={carryOn}>
              Continue
            </button>
          </>
        )}
      </span>
    </div>
  );
}

/** The last line of a conversation that went well. */
export function Completed({ page, run, onRead }: { page: Page; run: StatusRow; onRead: () => void }) {
  const { busy, act } = useToastedAction();
  const { task, inputs, model } = page;
  const again = () =>
    act(async () => startAndOpen(`${page.teamUrl}run/`, { task, files: await attachmentIds(page.id), inputs, model }));
  return (
    <div className={classes("row completed-note", run.reason === "blocked" && "blocked")}>
      <b>
        {ENDINGS[run.reason ?? ""] ?? "✓ Answered"} after {duration(run.seconds)}
      </b>
      <MadeFiles run={page.id} />
      <span className="spacer" />
      <button type="button" className="link-button" onClick={onRead}>
        Read the output
      </button>
      {page.teamUrl && !page.observed && page.earlier.length === 0 && (
        <button type="button" className="link-button" disabled={busy} onClick={again}>
          Run it again
        </button>
      )}
    </div>
  );
}
