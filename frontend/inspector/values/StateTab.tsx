import { dotted } from "../format";
import type { Row, VariableRow } from "../rows";
import { type Scene, turnAt } from "../state/scene";
import { variablesAfter } from "./variables";

const shownValue = ({ value, more }: VariableRow): string => (more ? `${value}… (cut short)` : value);

const turnName = (number: number): string => (number > 0 ? `turn ${number}` : "a guard");

function origin({ turn, seq, item }: VariableRow): string {
  const setBy = turn ? `set in ${turnName(turn)}` : seq === 1 ? "as the run began" : "set as a fan or a team ended";
  return dotted([setBy, item && `only for item ${item.index + 1}, until its fan ends`]);
}

export function StateTab({ rows, scene, selected }: { rows: readonly Row[]; scene: Scene; selected: number | null }) {
  const turn = turnAt(scene, selected);
  const variables = variablesAfter(rows, scene, turn);
  return (
    <div className="stack variables">
      <p className="muted small">
        {turn ? (
          <>
            As {turnName(turn.number)}, <bdi>{turn.node}</bdi>, left it.
          </>
        ) : (
          "The thread’s variables. Pick a turn to see them as it left them."
        )}
      </p>
      {variables.map((variable) => (
        <section key={variable.name} aria-label={variable.name}>
          <div className="row">
            <b dir="auto">{variable.name}</b>
            <span className={turn?.number === variable.turn ? "badge accent" : "muted small"}>{origin(variable)}</span>
          </div>
          <pre dir="auto">{shownValue(variable)}</pre>
        </section>
      ))}
      {variables.length === 0 && <p className="muted">Nothing is saved yet.</p>}
    </div>
  );
}

/** In a turn's card: what it put into the state. */
export function Saves({ saves }: { saves: VariableRow[] }) {
  return saves.map((variable) => (
    <details key={variable.seq} className="tool-call saved">
      <summary>
        <span className="truncate">
          <b>state.{variable.name}</b> = {variable.value}
        </span>
      </summary>
      <pre dir="auto">{shownValue(variable)}</pre>
    </details>
  ));
}
