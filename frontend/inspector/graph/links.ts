// The lines of the topology: each edge that the team allows, and each that the run took.
import { labelWidth, type Route, routeEdges } from "../../graph/geometry";
import { levelOf } from "../format";
import type { AllowedEdge, Shape } from "../page";
import type { HopRow } from "../rows";

export interface Line {
  key: string;
  from: string;
  to: string;
  kind: HopRow["via"];
  when: string;
  /** False for a line that only the run made, such as a delegate's answer. */
  allowed: boolean;
  /** Stands for an untaken edge in each direction. */
  twoWay: boolean;
}

const LISTED = 3;
// A replay asks for every hop's line at each move.
const KEYS = new WeakMap<HopRow, string>();

const keyOf = (from: string, to: string, kind: string): string => JSON.stringify([from, to, kind]);

/** A hop into or out of a nested team is drawn to the team's frame. */
function ends({ from, to }: HopRow): [string, string] {
  const [a, b] = [from.split("/"), to.split("/")];
  let shared = 0;
  while (shared < Math.min(a.length, b.length) - 1 && a[shared] === b[shared]) shared++;
  return [a.slice(0, shared + 1).join("/"), b.slice(0, shared + 1).join("/")];
}

/** The turns that each line began, by its key. */
export function turnsByLine(hops: HopRow[]): Map<string, number[]> {
  const turns = new Map<string, number[]>();
  for (const hop of hops) {
    const key = KEYS.get(hop) ?? keyOf(...ends(hop), hop.via);
    KEYS.set(hop, key);
    const begun = turns.get(key) ?? [];
    if (hop.turn && begun.at(-1) !== hop.turn) begun.push(hop.turn);
    turns.set(key, begun);
  }
  return turns;
}

/** The numbers on a line: all of a few; of many, the selected or latest and how many there are. */
export function labelOf(turns: number[], selected: number | null): string {
  if (turns.length <= LISTED) return turns.join(", ");
  return `${selected && turns.includes(selected) ? selected : turns.at(-1)} (${turns.length} times)`;
}

export const pillWidth = (label: string): number => Math.max(labelWidth(label) - 4, 22);

function linesOf(allowed: AllowedEdge[], taken: string[]): Line[] {
  const lines = new Map<string, Line>();
  for (const key of taken) {
    const [from, to, kind] = JSON.parse(key);
    lines.set(key, { key, from, to, kind, when: "", allowed: false, twoWay: false });
  }
  for (const edge of allowed) {
    const key = keyOf(edge.from, edge.to, edge.kind);
    const opposite = lines.get(keyOf(edge.to, edge.from, edge.kind));
    if (!lines.has(key) && opposite && !taken.includes(opposite.key)) opposite.twoWay = true;
    else lines.set(key, { ...edge, key, allowed: true, twoWay: false });
  }
  return [...lines.values()];
}

/** `labels` has the text on each line that was taken, by its key. Each team's lines are routed by themselves. */
export function routed(shapes: Shape[], allowed: AllowedEdge[], labels: Map<string, string>): (Line & Route)[] {
  const lines = linesOf(allowed, [...labels.keys()]);
  return [...new Set(lines.map((line) => levelOf(line.from)))].flatMap((level) => {
    const boxes = new Map(shapes.filter(({ path }) => levelOf(path) === level).map((shape) => [shape.path, shape]));
    const own = lines.filter((line) => levelOf(line.from) === level);
    const widthOf = (key: string) => (labels.get(key) ? pillWidth(labels.get(key) ?? "") : 0);
    const routes = routeEdges(
      boxes,
      own.map((line) => ({ ...line, labelWidth: widthOf(line.key) })),
    );
    return own.flatMap((line, index) => (routes[index] ? [{ ...line, ...routes[index] }] : []));
  });
}
