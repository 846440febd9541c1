import { sentence } from "./format";
import type { StatusRow } from "./rows";
import type { Snapshot } from "./state/live";

interface Props {
  run?: StatusRow;
  connection: Snapshot["connection"];
  replaying?: boolean;
}

export function Status({ run, connection, replaying }: Props) {
  return (
    <span className="row" role="status">
      {run?.reason === "blocked" ? (
        <span className="badge run-status warn">Blocked</span>
      ) : (
        run && <span className={`badge run-status ${run.status}`}>{sentence(run.status)}</span>
      )}
      {replaying && <span className="badge">Replay</span>}
      {connection === "lost" && <span className="badge warn">Reconnecting…</span>}
      {connection === "refused" && <span className="badge danger">This run was deleted, or you were logged out</span>}
    </span>
  );
}
