import { useEffect, useState } from "react";
import { LiveRun, NOTHING, type Snapshot } from "./live";

const ahead = new Map<string, LiveRun>();

/** The server then prepares a long run's rows while the browser lays out the page. */
export function connectAhead(id: string): void {
  ahead.set(id, new LiveRun(id));
}

export function useLiveRun(id: string | null): Snapshot {
  const [seen, setSeen] = useState({ id, snapshot: NOTHING });
  useEffect(() => {
    if (!id) return;
    const run = ahead.get(id) ?? new LiveRun(id);
    ahead.delete(id);
    const show = () => setSeen({ id, snapshot: run.snapshot() });
    run.subscribe(show);
    show();
    return () => run.close();
  }, [id]);
  return seen.id === id ? seen.snapshot : NOTHING;
}
