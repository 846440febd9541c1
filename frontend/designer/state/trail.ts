import { createStore } from "./store";

/** What the run being tried has done so far, by node path, for the canvas to light up. */
export interface Trail {
  active: ReadonlySet<string>;
  /** The numbers of each node's turns. */
  turns: ReadonlyMap<string, string>;
  moves: readonly { from: string; to: string; kind: string }[];
}

export const NO_TRAIL: Trail = { active: new Set(), turns: new Map(), moves: [] };
export const trail = createStore(NO_TRAIL);
