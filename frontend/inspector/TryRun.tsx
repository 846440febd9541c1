import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { Conversation } from "./conversation/Conversation";
import { MadeFiles } from "./conversation/Files";
import { dotted, spent } from "./format";
import { History } from "./graph/History";
import { Status } from "./Status";
import { Stop } from "./Stop";
import { hasEnded } from "./state/ended";
import { type Scene, sceneAt } from "./state/scene";
import { useLiveRun } from "./state/useLiveRun";

/** A run in little room, for other pages. It needs static/css/conversation.css. */
export function TryRun({ runId, onScene }: { runId: string; onScene?: (scene: Scene) => void }) {
  const { rows, drafts, connection } = useLiveRun(runId);
  const scene = useMemo(() => sceneAt(rows), [rows]);
  const [selected, select] = useState<number | null>(null);
  const actions = useMemo(() => ({ select }), []);
  const report = useEffectEvent((latest: Scene) => onScene?.(latest));
  useEffect(() => report(scene), [scene]);
  const { run } = scene;
  return (
    <div className="try-run">
      <div className="row">
        <Status run={run} connection={connection} />
        <span className="muted small">{run && dotted(spent(run.usage))}</span>
        <span className="spacer" />
        <a href={`/runs/${runId}/`}>Open in the inspector</a>
        {!hasEnded(run?.status) && <Stop run={runId} />}
      </div>
      <History scene={scene} selected={selected} onSelect={select} />
      <Conversation
        run={runId}
        scene={scene}
        drafts={drafts}
        selected={selected}
        mayAnswer
        actions={actions}
        after={
          <>
            {hasEnded(run?.status) && <MadeFiles run={runId} />}
            {run?.status === "failed" && <p className="notice danger">{run.message}</p>}
          </>
        }
      />
    </div>
  );
}
