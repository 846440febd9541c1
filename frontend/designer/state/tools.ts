import { BUILT_IN_TOOLS, type Level, levelPlace, toolOwner, toolsAt } from "../document/team";
import { freeName, type Mapping, setIn } from "../document/value";
import { page, type ToolKind } from "../page";
import { change, editor, select } from "./editor";
import { focusField, open } from "./reveal";
import { createStore } from "./store";
import { setup } from "./studio";

/** Hands a new tool to the node whose form it was made from. */
export type Give = (draft: Mapping, name: string) => Mapping;

export const openApiDialog = createStore<{ isOpen: boolean; give?: Give }>({ isOpen: false });

/** Every tool that a node of this level can name. */
export const toolNames = (draft: Mapping, level: Level): Set<string> =>
  new Set([...toolsAt(draft, level).keys(), ...BUILT_IN_TOOLS.keys(), ...page.pluginTools]);

function onlyCollection(): Mapping {
  const { collections, attachable } = setup.get();
  const names = collections.length > 0 ? collections : attachable.map(({ name }) => name);
  return new Map(names.length === 1 ? names.map((name) => ["collection", name]) : []);
}

/** Defines a tool at the level on show and opens its form. `give` hands it to the node called `usedBy`. */
export function createTool(kind: ToolKind, usedBy?: string, give: Give = (draft) => draft): void {
  const { draft, level } = editor.get();
  const name = freeName(kind.kind === "documents" ? "search_documents" : "new_tool", toolNames(draft, level));
  const place = [...levelPlace(level), "tools", name];
  change(give(setIn(draft, place, withToolKind(new Map(), kind, onlyCollection())), name));
  select({ kind: "tool", owner: level, name, usedBy });
  focusField(place);
}

export function openTool(name: string, usedBy?: string): void {
  const { draft, level } = editor.get();
  const owner = toolOwner(draft, level, name);
  if (owner) open({ kind: "tool", owner, name, usedBy });
}

/** `spare` holds what was typed for this kind before. */
export function withToolKind(tool: Mapping, { kind, controls }: ToolKind, spare: Mapping = tool): Mapping {
  const ofKinds = new Set(page.toolKinds.flatMap((each) => each.controls.map(({ key }) => key)));
  const changed = new Map([...tool].filter(([key]) => !ofKinds.has(key))).set("kind", kind);
  for (const { key, required } of controls) if (required || spare.has(key)) changed.set(key, spare.get(key) ?? "");
  return changed;
}
