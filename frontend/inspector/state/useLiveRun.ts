import { useEffect, useState } from "react";
import { LiveRun, NOTHING, type Snapshot } from "./live";

export function useLiveRun(id: string | null): Snapshot {
  const [seen, setSeen] = useState({ id, snapshot: NOTHING });
  useEffect(() => {
    if (!id) return;
    const run = new LiveRun(id);
    run.subscribe(() => setSeen({ id, snapshot: run.snapshot() }));
    return () => run.close();
  }, [id]);
  return seen.id === id ? seen.snapshot : NOTHING;
}
