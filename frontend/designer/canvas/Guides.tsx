// What the canvas says about itself.

import { misshapenPlaces } from "../document/shape";
import { type EdgeKind, levelPlace, readEdges } from "../document/team";
import { placeKey } from "../document/value";
import { EditButton } from "../fields/EditButton";
import { page } from "../page";
import { describe } from "../proposal/opening";
import { addNode } from "../state/commands";
import { editor, useLevel, useValue } from "../state/editor";

export function EmptyTeam() {
  const place = placeKey([...levelPlace(useLevel()), "nodes"]);
  const isMisshapen = editor.use(({ draft }) => misshapenPlaces(draft).map(placeKey).includes(place));
  if (isMisshapen) {
    return (
      <div className="empty blank-board">
        <h2>These nodes cannot be drawn</h2>
        <p>
          Nothing is lost, but <code>nodes</code> needs a name before each node, as in <code>writer:</code>, and cannot
          be a list.
        </p>
        <a className="button primary" href={`${page.url}yaml/`}>
          Fix it on the YAML tab
        </a>
      </div>
    );
  }
  return (
    <div className="empty blank-board">
      <h2>Start with one agent</h2>
      <p>The first agent gets the task. Add teammates, then drag from one to another to let it hand the task over.</p>
      <EditButton className="button primary" onClick={() => addNode("agent")}>
        Add the first agent
      </EditButton>
      <EditButton className="button quiet" onClick={describe}>
        Or describe the team in words
      </EditButton>
    </div>
  );
}

export function Swatch({ kind }: { kind: EdgeKind }) {
  return (
    <svg className={`swatch wire ${kind}`} viewBox="0 0 30 10" aria-hidden="true">
      <path className="line" d="M1 5H22" />
      <path className="head" d="M29 5L21 1.5V8.5Z" />
    </svg>
  );
}

export function Legend({ nodeCount }: { nodeCount: number }) {
  const place = levelPlace(useLevel());
  const [edges, handoffs] = [useValue([...place, "edges"]), useValue([...place, "handoffs"])];
  const kinds = [...new Set(readEdges(edges).map(({ kind }) => kind))];
  const needsHint = kinds.length === 0 && page.canEdit && handoffs !== "any";
  const goal = nodeCount > 1 ? "onto another node to connect them" : "to an empty spot to add a teammate";
  return (
    <div className="legend">
      {needsHint && <span>Drag the circle on a node’s edge {goal}.</span>}
      {kinds.map((kind) => (
        <span key={kind}>
          <Swatch kind={kind} /> {kind}
        </span>
      ))}
    </div>
  );
}
