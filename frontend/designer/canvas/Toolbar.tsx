import { useReactFlow } from "@xyflow/react";
import { useState } from "react";
import { Dialog } from "../../site/Dialog";
import { asText } from "../document/value";
import { EditButton } from "../fields/EditButton";
import { Choices } from "../fields/Picker";
import { SHORTCUTS } from "../keyboard";
import { page } from "../page";
import { addNode, insertTeam, tidy } from "../state/commands";
import { editor, oneNode, redo, undo, useLevel, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { fit, stopFollowing } from "./camera";

function TeamChooser({ onClose }: { onClose: () => void }) {
  const choices = [
    { label: "An empty team", pick: () => addNode("team") },
    ...page.teams.map(({ name, id }) => ({ label: name, hint: "a copy", pick: () => void insertTeam(id) })),
  ];
  return (
    <Dialog title="Add a nested team" onClose={onClose}>
      <p className="muted">A nested team is one node here, with a canvas of its own.</p>
      <Choices choices={choices} onDone={onClose} />
    </Dialog>
  );
}

function Shortcuts({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl className="facts">
        {SHORTCUTS.flatMap(([keys, what]) => [
          <dt key={keys}>
            <kbd>{keys}</kbd>
          </dt>,
          <dd key={what}>{what}</dd>,
        ])}
      </dl>
    </Dialog>
  );
}

export function Breadcrumbs() {
  const level = useLevel();
  const outer = asText(useValue(["name"])) || "Team";
  if (level.length === 0) return null;
  return (
    <nav className="crumbs" aria-label="Nested teams">
      {level.map((name, depth) => (
        <button
          key={level.slice(0, depth + 1).join("/")}
          type="button"
          className="link-button"
          onClick={() => open(oneNode(name), level.slice(0, depth))}
        >
          {depth === 0 && "← "}
          <bdi>{level[depth - 1] ?? outer}</bdi>
        </button>
      ))}
      <b dir="auto">{level.at(-1)}</b>
    </nav>
  );
}

function Zoom() {
  const { zoomIn, zoomOut } = useReactFlow();
  const button = (label: string, sign: string, zoom: () => unknown) => (
    <button
      type="button"
      className="button quiet zoom"
      aria-label={label}
      onClick={() => {
        stopFollowing();
        zoom();
      }}
    >
      {sign}
    </button>
  );
  return (
    <>
      {button("Zoom out", "−", zoomOut)}
      {button("Zoom in", "+", zoomIn)}
    </>
  );
}

export function Toolbar() {
  const [dialog, setDialog] = useState<"team" | "keys">();
  const canUndo = editor.use(({ past }) => past.length > 0);
  const canRedo = editor.use(({ future }) => future.length > 0);
  const close = () => setDialog(undefined);
  return (
    <div className="toolbar">
      <EditButton className="button" onClick={() => addNode("agent")}>
        + Agent
      </EditButton>
      <EditButton className="button" onClick={() => setDialog("team")}>
        + Team
      </EditButton>
      <EditButton className="button" onClick={() => addNode("tool")}>
        + Tool step
      </EditButton>
      <EditButton className="button" onClick={() => addNode("human")}>
        + Human step
      </EditButton>
      <EditButton className="button" title="Says a fixed text, with no model" onClick={() => addNode("reply")}>
        + Reply
      </EditButton>
      {!page.canEdit && <span className="muted">Shared with you to view. Duplicate it to make changes.</span>}
      <span className="spacer" />
      <EditButton className="button quiet" disabled={!canUndo} onClick={undo}>
        Undo
      </EditButton>
      <EditButton className="button quiet" disabled={!canRedo} onClick={redo}>
        Redo
      </EditButton>
      <EditButton className="button quiet" onClick={() => tidy().then(fit)}>
        Tidy
      </EditButton>
      <button type="button" className="button quiet" onClick={fit}>
        Fit
      </button>
      <Zoom />
      <button
        type="button"
        className="button quiet keys"
        aria-label="Keyboard shortcuts"
        onClick={() => setDialog("keys")}
      >
        ?
      </button>
      {dialog === "team" && <TeamChooser onClose={close} />}
      {dialog === "keys" && <Shortcuts onClose={close} />}
    </div>
  );
}
