import { useEffect, useReducer } from "react";
import type { Status } from "../rows";
import type { Snapshot } from "./live";

const TICK_MS = 200;
// A wait of any length gets this much of the timeline, as it will once it is over.
const WAIT_SHARE = 0.08;
const LEAST_WAIT = 1;

/** The present, on the run's timeline. It moves on between events only while the run works. */
export function useNow({ t, happened, connection }: Snapshot, status: Status | undefined): number {
  const ticking = status === "running" && connection === "open";
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(tick, TICK_MS);
    return () => clearInterval(timer);
  }, [ticking]);
  if (status === "waiting") return t + Math.max(t * WAIT_SHARE, LEAST_WAIT);
  return ticking ? t + Math.max(performance.now() - happened, 0) / 1000 : t;
}
