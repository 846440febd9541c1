// Going to a place in the draft: its level on the canvas, its form, and its field.
import { flushSync } from "react-dom";
import { kindOf, type Level, levelPlace, nodesOf, teamAt } from "../document/team";
import { type Place, placeKey } from "../document/value";
import { editor, oneNode, type Selection, select, TEAM } from "./editor";

/** The keys of a nested team that belong to it as a node, and are edited from outside it. */
const OUTER_KEYS = [undefined, "description", "join", "kind", "save_as"];
const CONTROLS = "input, textarea, select, button";

function locate(place: Place, level: Level = []): [Selection, Level] {
  const [key, name, inner] = place;
  if (key === "nodes" && typeof name === "string") {
    const isTeam = kindOf(nodesOf(teamAt(editor.get().draft, level)).get(name)) === "team";
    const goesIn = isTeam && !OUTER_KEYS.includes(inner as string);
    return goesIn ? locate(place.slice(2), [...level, name]) : [oneNode(name), level];
  }
  if (key === "edges" && typeof name === "number") return [{ kind: "edge", index: name }, level];
  if (key === "tools" && typeof name === "string") return [{ kind: "tool", owner: level, name }, level];
  return [key === "limits" ? { kind: "limits" } : TEAM, level];
}

/** Puts the cursor in the field for a place, or else in the nearest one around it. */
export function focusField(place: Place): void {
  // The form may have been asked for in this very event, and has to be on the page first.
  flushSync(() => editor.set({}));
  const fields = [...document.querySelectorAll<HTMLElement>(".side [data-place]")];
  const keys = place.map((_, out) => placeKey(place.slice(0, place.length - out)));
  const field = keys.map((key) => fields.find(({ dataset }) => dataset.place === key)).find(Boolean);
  for (let fold = field?.closest("details"); fold; fold = fold.parentElement?.closest("details")) fold.open = true;
  const around = field ?? document.querySelector<HTMLElement>(".side .panel-body");
  const control = around?.querySelector<HTMLElement>("input, textarea, select") ?? around?.querySelector(CONTROLS);
  (control ?? around)?.focus();
  if (control instanceof HTMLInputElement && control.type === "text") control.select();
  field?.scrollIntoView({ block: "nearest" });
}

export function reveal(place: Place): void {
  select(...locate(place));
  focusField(place);
}

/** Opens a form from a control that is about to go, so that the keyboard does not lose its place. */
export function open(selection: Selection, level?: Level): void {
  flushSync(() => select(selection, level));
  document.querySelector<HTMLElement>(".side h2")?.focus();
}

/** `?node=content/writer&field=prompt`, or `?field=limits.max_handoffs`. */
export function revealLinked(query: URLSearchParams): void {
  const node = levelPlace(query.get("node")?.split("/").filter(Boolean) ?? []);
  const steps = query.get("field")?.split(".") ?? [];
  const place = [...node, ...steps.map((step, index) => (steps[index - 1] === "edges" ? Number(step) : step))];
  if (place.length > 0) reveal(place);
}
