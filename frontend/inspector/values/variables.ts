import type { Row, VariableRow } from "../rows";
import { isOpen, type Scene, sceneAt, type Turn } from "../state/scene";
import { isSameItem, itemsAround } from "./fans";

/** The state as a turn left it, with its item's own values on top; with no turn, as the scene has it. */
export function variablesAfter(rows: readonly Row[], shown: Scene, turn?: Turn): VariableRow[] {
  const scene = turn && !isOpen(turn) ? sceneAt(rows, turn.progress?.seq) : shown;
  const layers = [null, ...itemsAround(scene.fans, turn?.item).reverse()];
  const all = [...scene.variables.values()];
  const seen = layers.flatMap((item) => all.filter((variable) => isSameItem(variable.item, item)));
  return [...new Map(seen.map((variable) => [variable.name, variable])).values()];
}
