// Stepping through a run.
import { useEffect, useEffectEvent } from "react";
import type { Row } from "../rows";
import type { Go, Place } from "./place";
import { endOfStep, type Scene } from "./scene";

export type Step = (direction: 1 | -1, fine?: boolean) => void;

const atTurn = (whole: Scene, number: number): Partial<Place> => ({ turn: number, at: endOfStep(whole, number) });

/** A step goes by one turn, or if it is `fine` by one event. */
export function stepper(rows: readonly Row[], whole: Scene, shown: Scene, place: Place, go: Go): Step {
  const last = rows.at(-1)?.seq ?? 1;
  const at = place.at ?? last;
  return (direction, fine) => {
    if (fine) {
      const seq = (direction > 0 ? rows.find((row) => row.seq > at) : rows.findLast((row) => row.seq < at))?.seq;
      if (seq) go({ at: seq < last ? seq : null });
    } else if (whole.turns.length > 0) {
      const from = place.turn && place.turn <= shown.turns.length ? place.turn : shown.turns.length;
      go(atTurn(whole, Math.min(Math.max(from + direction, 1), whole.turns.length)));
    }
  };
}

export function useReplayKeys(step: Step, whole: Scene, go: Go): void {
  const press = useEffectEvent((event: KeyboardEvent) => {
    const busy = (event.target as Element).closest("input, textarea, select, dialog, pre");
    if (busy || event.altKey || event.ctrlKey || event.metaKey) return;
    const actions: Record<string, () => void> = {
      ArrowLeft: () => step(-1, event.shiftKey),
      ArrowRight: () => step(1, event.shiftKey),
      Home: () => go(atTurn(whole, 1)),
      End: () => go({ at: null, turn: null }),
      Escape: () => go({ at: null, turn: null }),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  });
  useEffect(() => {
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, []);
}
