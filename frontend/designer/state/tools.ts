import { BUILT_IN_TOOLS, type Level, levelPlace, toolOwner, toolsAt } from "../document/team";
import { freeName, type Mapping, mapping, setIn } from "../document/value";
import { page } from "../page";
import { change, editor, select } from "./editor";
import { focusField, open } from "./reveal";

export const TOOL_KINDS = {
  fixed: { title: "Fixed reply", about: "to try a team before the real tool exists", keys: ["reply"], needs: "reply" },
  http: { title: "HTTP", about: "calls a web API", keys: ["method", "url", "headers", "body"], needs: "url" },
  python: { title: "Python", about: "runs your code in a sandbox", keys: ["code"], needs: "code" },
  mcp: { title: "MCP", about: "the tools of an MCP server", keys: ["server", "only"], needs: "server" },
} as const;

export type ToolKind = keyof typeof TOOL_KINDS;

export const toolKinds = Object.keys(TOOL_KINDS) as ToolKind[];

/** Every tool that a node of this level can name. */
export const toolNames = (draft: Mapping, level: Level): Set<string> =>
  new Set([...toolsAt(draft, level).keys(), ...BUILT_IN_TOOLS.keys(), ...page.pluginTools]);

/** Defines a tool at the level on show and opens its form. `give` hands it to the node called `usedBy`. */
export function createTool(kind: ToolKind, usedBy?: string, give = (draft: Mapping, _: string) => draft): void {
  const { draft, level } = editor.get();
  const name = freeName("new_tool", toolNames(draft, level));
  const place = [...levelPlace(level), "tools", name];
  change(give(setIn(draft, place, mapping({ kind, [TOOL_KINDS[kind].needs]: "" })), name));
  select({ kind: "tool", owner: level, name, usedBy });
  focusField(place);
}

export function openTool(name: string, usedBy?: string): void {
  const { draft, level } = editor.get();
  const owner = toolOwner(draft, level, name);
  if (owner) open({ kind: "tool", owner, name, usedBy });
}

export function withToolKind(tool: Mapping, kind: ToolKind): Mapping {
  const ofKinds = new Set<string>(toolKinds.flatMap((each) => TOOL_KINDS[each].keys));
  const shared = new Map([...tool].filter(([key]) => !ofKinds.has(key)));
  return shared.set("kind", kind).set(TOOL_KINDS[kind].needs, "");
}
