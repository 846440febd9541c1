import { sentence } from "./format";
import type { Snapshot } from "./live";
import type { RunRow } from "./rows";

export function Status({ run, connection }: { run?: RunRow; connection: Snapshot["connection"] }) {
  return (
    <span className="row" role="status">
      {run && <span className={`badge run-status ${run.status}`}>{sentence(run.status)}</span>}
      {connection === "lost" && <span className="badge warn">Reconnecting…</span>}
      {connection === "refused" && <span className="badge danger">This run was deleted, or you were logged out</span>}
    </span>
  );
}
