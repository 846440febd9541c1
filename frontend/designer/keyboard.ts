import type { KeyboardEvent as ReactKeyboardEvent } from "react";
import { flushSync } from "react-dom";
import { fit } from "./canvas/camera";
import { boxesOf } from "./document/placement";
import { nodePlace, teamAt } from "./document/team";
import { page } from "./page";
import { askForTask } from "./panels/dockState";
import { addNode, deleteSelected, duplicateSelected, tidy } from "./state/commands";
import { editor, oneNode, redo, select, TEAM, undo } from "./state/editor";
import { focusField } from "./state/reveal";
import { saveNow } from "./state/saving";

export const SHORTCUTS: [string, string][] = [
  ["Tab", "Go to the next node, edge or field"],
  ["Enter", "Open the form of the node or edge"],
  ["Esc", "Back from the form to the canvas; then out of a nested team"],
  ["Arrows", "Move the selected nodes; with Shift, further"],
  ["A", "Add an agent"],
  ["C", "Connect the node to another"],
  ["D", "Duplicate"],
  ["Delete", "Delete the node or edge"],
  ["T", "Tidy"],
  ["F", "Fit"],
  ["Shift + drag", "Select several nodes"],
  ["Ctrl + Z", "Undo; with Shift, redo"],
  ["Ctrl + Enter", "Try the team"],
];

function openConnections(): void {
  document.querySelector<HTMLElement>(".side .connections .picker > button")?.click();
}

function openForm(): void {
  const { level, selection } = editor.get();
  if (selection.kind === "nodes") focusField(nodePlace(level, selection.names[0] ?? ""));
}

function stepOut(): void {
  const { level, selection } = editor.get();
  const inside = selection.kind === "team" ? level.at(-1) : undefined;
  if (inside === undefined) select(TEAM);
  else select(oneNode(inside), level.slice(0, -1));
}

const NODE_KEYS = new Map([
  ["enter", openForm],
  ["c", openConnections],
  ["d", duplicateSelected],
  ["delete", deleteSelected],
  ["backspace", deleteSelected],
]);

const BOARD_KEYS = new Map([
  ["a", () => addNode("agent")],
  ["t", () => void (page.canEdit && tidy().then(fit))],
  ["f", fit],
  ["escape", stepOut],
]);

/** A key acts on what has the focus, which Tab moves without selecting. */
function selectFocused(target: HTMLElement): void {
  const { draft, level, selection } = editor.get();
  if (target.dataset.edge) select({ kind: "edge", index: Number(target.dataset.edge) });
  const name = [...boxesOf(teamAt(draft, level)).keys()][Number(target.dataset.id)];
  if (name !== undefined && !(selection.kind === "nodes" && selection.names.includes(name))) select(oneNode(name));
}

export function onBoardKey(event: ReactKeyboardEvent): void {
  const key = event.key.toLowerCase();
  const target = event.target as HTMLElement;
  if (event.ctrlKey || event.metaKey || event.altKey || (key === "enter" && target.matches("button, a"))) return;
  if (NODE_KEYS.has(key) || key.startsWith("arrow")) flushSync(() => selectFocused(target));
  const act = NODE_KEYS.get(key) ?? BOARD_KEYS.get(key);
  if (!act) return;
  event.preventDefault();
  event.stopPropagation();
  act();
}

function backToCanvas(): void {
  const selected = document.querySelector<HTMLElement>(".board .selected:is(.react-flow__node, button)");
  (selected ?? document.querySelector<HTMLElement>(".board"))?.focus();
}

function commandFor({ key, shiftKey }: KeyboardEvent, target: Element): (() => unknown) | undefined {
  if (key === "Enter") return target.closest("dialog, .dock, .proposal") ? undefined : askForTask;
  if (key === "s") return saveNow;
  // What is typed in these is no part of the draft, so it keeps the browser's own undo.
  if (target.matches("input, textarea") && target.closest(".dock, .scratch")) return undefined;
  if (key.toLowerCase() === "z") return shiftKey ? redo : undo;
  return key === "y" ? redo : undefined;
}

export function listenForShortcuts(): void {
  document.addEventListener("keydown", (event) => {
    const target = event.target as Element;
    if (event.isComposing || event.defaultPrevented) return;
    if (event.key === "Escape" && target.closest(".side") && !target.closest("dialog")) backToCanvas();
    const command = event.ctrlKey || event.metaKey ? commandFor(event, target) : undefined;
    if (!command) return;
    event.preventDefault();
    command();
  });
}
