import { colourClass } from "../../graph/colours";
import { kindOf, type Level, nodesOf, pathOf } from "./team";
import { asMapping, type Mapping } from "./value";

// Every node on show asks for its colour at every change, and most changes leave the nodes as they were.
const known = new WeakMap<Mapping, Map<string, string>>();

function pathsIn(team: Mapping, level: Level): string[] {
  return [...nodesOf(team)].flatMap(([name, node]) => [
    pathOf(level, name),
    ...(kindOf(node) === "team" ? pathsIn(asMapping(node), [...level, name]) : []),
  ]);
}

/** The class of a node's colour, which is the same on every page; empty if there is no such node. */
export function colourOf(draft: Mapping, path: string): string {
  const nodes = nodesOf(draft);
  if (!known.has(nodes)) known.set(nodes, new Map(pathsIn(draft, []).map((each, at) => [each, colourClass(at)])));
  return known.get(nodes)?.get(path) ?? "";
}
