import { useEffect } from "react";
import { toast } from "../site/toast";
import { levelOf } from "./format";
import type { Page } from "./page";
import { startAndOpen, useAction } from "./requests";
import type { Scene } from "./scene";

const LIMITS: Record<string, string> = {
  max_handoffs: "max_handoffs",
  max_iterations: "max_iterations",
  execution_timeout: "execution_timeout",
  node_timeout: "node_timeout",
  repetitive_handoff: "repetitive_handoff_detection_window",
  max_model_calls: "max_model_calls",
  max_total_tokens: "max_total_tokens",
  max_cost: "max_cost",
};

/** Why a run ended badly, and the ways on from there. */
export function Ending({ page, scene, onChange }: { page: Page; scene: Scene; onChange: () => void }) {
  const { busy, error, act } = useAction();
  useEffect(() => error && toast(error.message, "danger"), [error]);
  const { run } = scene;
  if (run?.status !== "failed" && run?.status !== "cancelled") return null;
  const limit = LIMITS[run.reason ?? ""];
  // A nested team's limit is named as such in the message.
  const level = levelOf(scene.turns.at(-1)?.node ?? "");
  const field = new URLSearchParams({
    ...(level && run.message.includes(level) && { node: level }),
    field: `limits.${limit}`,
  });
  const carryOn = () => act(() => startAndOpen(`/runs/${page.id}/fork/`, {}));
  return (
    <div className={run.status === "failed" ? "notice danger ending-note" : "notice ending-note"} role="alert">
      <span>
        <bdi>{run.message}</bdi> {run.status === "failed" && <code>{run.reason}</code>}
      </span>
      <span className="actions">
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
