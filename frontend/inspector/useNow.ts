import { useEffect, useReducer } from "react";
import type { Snapshot } from "./live";

const TICK_MS = 200;

/** The present, on the run's timeline. It moves on between events only while `ticking`. */
export function useNow({ t, happened }: Snapshot, ticking: boolean): number {
  const [, tick] = useReducer((ticks: number) => ticks + 1, 0);
  useEffect(() => {
    if (!ticking) return;
    const timer = setInterval(tick, TICK_MS);
    return () => clearInterval(timer);
  }, [ticking]);
  return ticking ? t + Math.max(performance.now() - happened, 0) / 1000 : t;
}
