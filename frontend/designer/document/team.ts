// Reading a draft as a team. Nothing here assumes that the draft is a valid one.
import { asList, asMapping, asText, getIn, type Mapping, type Place, type Value } from "./value";

export const END = "END";

/** The names of the nested teams that lead to a team; none for the outer one. */
export type Level = readonly string[];
export type NodeKind = "agent" | "team" | "tool" | "human";
export type EdgeKind = "handoff" | "delegate" | "flow";

export interface Edge {
  index: number;
  from: string;
  to: string;
  kind: EdgeKind;
  label: string;
}

export const NODE_KINDS: Record<NodeKind, string> = {
  agent: "Agent",
  team: "Nested team",
  tool: "Tool step",
  human: "Human step",
};

export const BUILT_IN_TOOLS = new Map([
  ["ask_user", "Asks the person a question and waits"],
  ["run_python", "Runs Python in a sandbox"],
  ["read_web_page", "Reads a web page as text"],
  ["remember", "Keeps a fact for later runs"],
]);

export const levelPlace = (level: Level): Place => level.flatMap((name) => ["nodes", name]);
export const nodePlace = (level: Level, name: string): Place => levelPlace([...level, name]);
export const pathOf = (level: Level, name: string): string => [...level, name].join("/");
export const teamAt = (draft: Mapping, level: Level): Mapping => asMapping(getIn(draft, levelPlace(level)));
export const nodesOf = (team: Mapping): Mapping => asMapping(team.get("nodes"));
export const entryOf = (team: Mapping): string =>
  asText(team.get("entry")) || (nodesOf(team).keys().next().value ?? "");
export const isOpenSwarm = (team: Mapping): boolean => team.get("handoffs") === "any";

/** The level itself, then each one around it. */
export const outwards = (level: Level): Level[] => [level, ...level.map((_, out) => level.slice(0, -out - 1))];

export function kindOf(node: Value | undefined): NodeKind {
  const kind = getIn(node, ["kind"]);
  return kind === "team" || kind === "tool" || kind === "human" ? kind : "agent";
}

function conditionLabel(condition: Value | undefined): string {
  const parts = asMapping(condition);
  if (parts.has("field")) return `if ${asText(parts.get("field"))} = ${asText(parts.get("equals"))}`;
  if (parts.has("contains")) return `if it contains “${asText(parts.get("contains"))}”`;
  if (parts.has("equals")) return `if it is “${asText(parts.get("equals"))}”`;
  return asText(condition);
}

export function readEdges(edges: Value | undefined): Edge[] {
  return asList(edges).map((item, index) => {
    const edge = asMapping(item);
    const given = edge.get("kind");
    const kind = given === "delegate" || given === "flow" ? given : "handoff";
    const label = kind === "flow" ? conditionLabel(edge.get("if")) : asText(edge.get("when"));
    return { index, from: asText(edge.get("from")), to: asText(edge.get("to")), kind, label };
  });
}

/** This level and all those nested in it. */
export function levelsFrom(draft: Mapping, level: Level = []): Level[] {
  const nested = [...nodesOf(teamAt(draft, level))].filter(([, node]) => kindOf(node) === "team");
  return [level, ...nested.flatMap(([name]) => levelsFrom(draft, [...level, name]))];
}

/** The level whose definition of a tool is the one in force at `level`. */
export const toolOwner = (draft: Mapping, level: Level, name: string): Level | undefined =>
  outwards(level).find((around) => asMapping(teamAt(draft, around).get("tools")).has(name));

/** The tools that a level defines or inherits. */
export const toolsAt = (draft: Mapping, level: Level): Mapping =>
  new Map(
    outwards(level)
      .reverse()
      .flatMap((around) => [...asMapping(teamAt(draft, around).get("tools"))]),
  );

export const inherited = (draft: Mapping, level: Level, place: Place): string =>
  outwards(level)
    .map((around) => asText(getIn(teamAt(draft, around), place)))
    .find(Boolean) ?? "";

/** What a run asks for at its start, with what each is about. */
export function inputsOf(draft: Mapping): [string, string][] {
  const all = levelsFrom(draft).flatMap((level) => [...asMapping(teamAt(draft, level).get("inputs"))]);
  const first = all.filter(([name], index) => all.findIndex(([other]) => other === name) === index);
  return first.map(([name, about]) => [name, asText(about)]);
}
