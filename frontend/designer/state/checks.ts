// The server's checks, asked for again whenever typing pauses.
import { appendIn, type Mapping, mapping, type Place, placeKey, read, setIn } from "../document/value";
import { type Operation, type Problem, type Publication, page, type Setup } from "../page";
import { ask } from "../server";
import { edit, editor } from "./editor";
import { createStore } from "./store";
import { notePublication, publication, setup } from "./studio";

const QUIET_MS = 250;
const RETRY_MS = 4000;
const NONE: Problem[] = [];

interface Checks {
  problems: Problem[];
  /** The draft that was checked. A fix fits that draft only. */
  checked: Mapping;
  at: Map<string, Problem[]>;
  /** The problems at or inside each place. */
  under: Map<string, Problem[]>;
  /** The worst severity at or inside each place. */
  within: Map<string, Problem["severity"]>;
}

function indexed(problems: Problem[], checked: Mapping): Checks {
  const checks: Checks = { problems, checked, at: new Map(), under: new Map(), within: new Map() };
  for (const problem of problems) {
    const key = placeKey(problem.place);
    checks.at.set(key, [...(checks.at.get(key) ?? []), problem]);
    for (let length = 1; length <= problem.place.length; length++) {
      const around = placeKey(problem.place.slice(0, length));
      checks.under.set(around, [...(checks.under.get(around) ?? []), problem]);
      if (checks.within.get(around) !== "error") checks.within.set(around, problem.severity);
    }
  }
  return checks;
}

export const checks = createStore(indexed(page.problems, editor.get().draft));

let timer: number | undefined;
let clickEnded: Promise<unknown> | undefined;

/** A problem that comes or goes moves the form, and a control that moves while it is pressed gets no click. */
function notePress(): void {
  clickEnded = new Promise((resolve) => {
    // A press that opens a menu may have no release.
    for (const type of ["pointerup", "pointercancel", "input", "keydown"]) {
      window.addEventListener(type, () => setTimeout(resolve), { capture: true, once: true });
    }
  });
}

async function check(): Promise<void> {
  const { draft } = editor.get();
  const answer = await ask<{ problems: Problem[] }>(`${page.url}checks/`, mapping({ document: draft })).catch(
    () => null,
  );
  await clickEnded;
  if (draft !== editor.get().draft) return;
  // Saving fails for the same reasons, and says so.
  if (answer) checks.set(indexed(answer.problems, draft));
  else timer = window.setTimeout(check, RETRY_MS);
}

let asked = 0;

/** For when the draft is the same and the studio is not, as after a model was connected in another tab. */
export async function checkAgain(): Promise<void> {
  const { draft } = editor.get();
  const known = publication.get();
  const number = ++asked;
  const answer = await ask<Publication & { problems: Problem[]; setup: Setup }>(
    `${page.url}checks/?setup=${number}`,
    mapping({ document: draft }),
  ).catch(() => null);
  await clickEnded;
  if (!answer || number !== asked) return;
  setup.set(answer.setup);
  // A save or a publication that was answered meanwhile knows better.
  if (known === publication.get()) notePublication(answer);
  if (draft === editor.get().draft) checks.set(indexed(answer.problems, draft));
}

export function keepChecked(): void {
  document.addEventListener("visibilitychange", () => document.hidden || void checkAgain());
  window.addEventListener("focus", () => void checkAgain());
  window.addEventListener("pointerdown", notePress, { capture: true });
  let seen = editor.get().draft;
  editor.subscribe(() => {
    if (editor.get().draft === seen) return;
    seen = editor.get().draft;
    clearTimeout(timer);
    timer = window.setTimeout(check, QUIET_MS);
  });
}

function perform(draft: Mapping, { op, place, value }: Operation): Mapping {
  if (op === "append") return appendIn(draft, place, read(value));
  return setIn(draft, place, op === "set" ? read(value) : undefined);
}

export const applyFix = ({ fix }: Problem): void => edit((draft) => fix?.operations.reduce(perform, draft) ?? draft);

export function useChecksAreCurrent(): boolean {
  const checked = checks.use((state) => state.checked);
  return editor.use(({ draft }) => draft === checked);
}

export function useProblems(place: Place, inside = false): Problem[] {
  const key = placeKey(place);
  return checks.use(({ at, under }) => (inside ? under : at).get(key) ?? NONE);
}

export function useSeverity(place: Place): Problem["severity"] | undefined {
  const key = placeKey(place);
  return checks.use(({ within }) => within.get(key));
}
