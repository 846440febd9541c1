import { inherited, levelPlace, nodesOf } from "../document/team";
import { ProblemsAt } from "../fields/Problems";
import { NUMBER, TextField } from "../fields/Typed";
import { page } from "../page";
import { editor, TEAM, useLevel, useTeam } from "../state/editor";
import { open } from "../state/reveal";
import { Pane } from "./Pane";

const GROUPS = [
  {
    title: "Length of a run",
    about: "A turn begins each time a node gets control.",
    limits: {
      max_handoffs: "Most handoffs",
      max_iterations: "Most turns",
      max_model_calls: "Model calls in a turn",
      max_items: "Most items in a list",
    },
  },
  {
    title: "Time",
    about: "Time spent waiting for a person or a worker does not count.",
    limits: { execution_timeout: "Seconds for the run", node_timeout: "Seconds for a turn" },
  },
  {
    title: "Going round in circles",
    about: "The run stops if its last turns hold too few different agents. A window of 0 is off.",
    limits: {
      repetitive_handoff_detection_window: "Window (turns)",
      repetitive_handoff_min_unique_agents: "Fewest agents in it",
    },
  },
  {
    title: "Budget of a run",
    about: "A cost limit needs a model whose price is known.",
    limits: { max_total_tokens: "Most tokens", max_cost: "Most cost (US$)" },
  },
];

const CARRIED_IN = ["node_timeout", "max_model_calls", "execution_timeout"];

export function LimitsForm() {
  const [team, level] = [useTeam(), useLevel()];
  const place = [...levelPlace(level), "limits"];
  const usual = (key: string) => {
    if (key === "max_iterations") return String(Math.max(50, 2 * nodesOf(team).size));
    const outer =
      level.length > 0 &&
      CARRIED_IN.includes(key) &&
      inherited(editor.get().draft, level.slice(0, -1), ["limits", key]);
    return outer || String(page.limits[key] ?? "no limit");
  };
  const back = (
    <button type="button" className="link-button" onClick={() => open(TEAM)}>
      ← Team
    </button>
  );
  return (
    <Pane
      title={
        level.length > 0 ? (
          <>
            Limits of <bdi>{level.at(-1)}</bdi>
          </>
        ) : (
          "Limits"
        )
      }
      actions={back}
    >
      <ProblemsAt place={place} />
      {GROUPS.map(({ title, about, limits }) => (
        <section key={title} className="stack limit">
          <div>
            <h3>{title}</h3>
            <span className="help">{about}</span>
          </div>
          <div className="halves">
            {Object.entries(limits).map(([key, label]) => (
              <TextField key={key} place={[...place, key]} label={label} codec={NUMBER} placeholder={usual(key)} />
            ))}
          </div>
        </section>
      ))}
    </Pane>
  );
}
