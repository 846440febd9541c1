// The one draft that the canvas and the forms edit, with what is selected in it and its undo history.
import { toast } from "../../site/toast";
import { CLASH, changeBetween } from "../document/changes";
import { overwrittenPlace } from "../document/shape";
import { kindOf, type Level, readEdges, teamAt } from "../document/team";
import { asMapping, getIn, type Mapping, type Place, placeKey, read, setIn, type Value } from "../document/value";
import { page } from "../page";
import { createStore } from "./store";

export type Selection =
  | { kind: "team" }
  | { kind: "limits" }
  | { kind: "nodes"; names: readonly string[] }
  | { kind: "edge"; index: number }
  | { kind: "tool"; owner: Level; name: string; usedBy?: string };

interface Moment {
  draft: Mapping;
  level: Level;
  selection: Selection;
}

interface Editor extends Moment {
  past: Moment[];
  future: Moment[];
  /** Counts the forms opened. A rename changes the selection, but must not open a new form under the cursor. */
  opened: number;
}

const UNDO_STEPS = 500;
const TYPING_PAUSE_MS = 1500;

export const TEAM: Selection = { kind: "team" };
export const oneNode = (name: string): Selection => ({ kind: "nodes", names: [name] });

export const editor = createStore<Editor>({
  draft: asMapping(read(page.draft)),
  level: [],
  selection: TEAM,
  past: [],
  future: [],
  opened: 0,
});

let gesture = { name: "", at: 0 };

function moment(): Moment {
  const { draft, level, selection } = editor.get();
  return { draft, level, selection };
}

export function endGesture(): void {
  gesture = { name: "", at: 0 };
}

/** Changes that share a `name` and follow each other closely are undone as one. */
export function change(draft: Mapping, name = "", selection = editor.get().selection): void {
  const { past, draft: before } = editor.get();
  if (!page.canEdit || draft === before) return;
  const misshapen = overwrittenPlace(before, draft);
  if (misshapen) {
    toast(`This would replace ${misshapen.join(".")}, which the forms cannot read. Fix it on the YAML tab.`, "warn");
    return;
  }
  const continues = name !== "" && name === gesture.name && performance.now() - gesture.at < TYPING_PAUSE_MS;
  gesture = { name, at: performance.now() };
  editor.set({ draft, selection, future: [], past: continues ? past : [...past.slice(-UNDO_STEPS), moment()] });
}

export const edit = (turn: (draft: Mapping) => Mapping): void => change(turn(editor.get().draft));

export function put(place: Place, value: Value | undefined): void {
  change(
    setIn(editor.get().draft, place, value),
    typeof value === "boolean" || value === undefined ? "" : placeKey(place),
  );
}

export function select(selection: Selection, level = editor.get().level): void {
  endGesture();
  editor.set({ selection, level, opened: editor.get().opened + 1 });
}

function travel(to: Moment | undefined, history: Pick<Editor, "past" | "future">): void {
  if (!to) return;
  endGesture();
  const { selection, opened } = editor.get();
  editor.set({ ...to, ...history, opened: to.selection.kind === selection.kind ? opened : opened + 1 });
}

export function undo(): void {
  const { past, future } = editor.get();
  travel(past.at(-1), { past: past.slice(0, -1), future: [...future, moment()] });
}

export function redo(): void {
  const { past, future } = editor.get();
  travel(future.at(-1), { past: [...past, moment()], future: future.slice(0, -1) });
}

/** An edge is selected by its position, which changes when one before it comes or goes. */
function followEdge({ draft, level, selection }: Moment, next: Mapping): Selection {
  if (selection.kind !== "edge") return selection;
  const edgesIn = (holder: Mapping) => readEdges(teamAt(holder, level).get("edges"));
  const chosen = edgesIn(draft)[selection.index];
  const twinsIn = (holder: Mapping) =>
    edgesIn(holder).filter(({ from, to }) => from === chosen?.from && to === chosen.to);
  const found = twinsIn(next)[twinsIn(draft).findIndex(({ index }) => index === selection.index)];
  return found ? { kind: "edge", index: found.index } : TEAM;
}

/**
 * Shows a draft that was saved elsewhere, and leaves the open form as it is. The history gets the same change, so
 * Undo takes back only this person's work. It ends at the first step that cannot take the change.
 */
export function adopt(draft: Mapping): void {
  const { past, future, opened } = editor.get();
  const change = changeBetween(editor.get().draft, draft);
  if (!change) return;
  const carried = (moments: Moment[]): Moment[] =>
    moments.reduce<Moment[]>((kept, one) => {
      const changed = change(one.draft);
      if (changed === CLASH) return [];
      kept.push({ ...one, draft: asMapping(changed), selection: followEdge(one, asMapping(changed)) });
      return kept;
    }, []);
  const [now = { ...moment(), draft }] = carried([moment()]);
  const isOpen = now.level.length === 0 || kindOf(teamAt(draft, now.level)) === "team";
  const shown = isOpen ? now : { draft: now.draft, level: [], selection: TEAM, opened: opened + 1 };
  editor.set({ ...shown, past: carried(past), future: carried(future) });
}

export const useValue = (place: Place): Value | undefined => editor.use(({ draft }) => getIn(draft, place));
export const useLevel = (): Level => editor.use(({ level }) => level);
export const useTeam = (): Mapping => editor.use(({ draft, level }) => teamAt(draft, level));
