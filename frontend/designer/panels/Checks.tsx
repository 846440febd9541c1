import { kindOf, nodesOf } from "../document/team";
import { asText, getIn, type Value } from "../document/value";
import { FixButton, Message } from "../fields/Problems";
import { checks } from "../state/checks";
import { editor } from "../state/editor";
import { reveal } from "../state/reveal";

const INSTRUCTIONS = ["prompt", "task", "expected_output", "role", "goal", "backstory"];

const lacksPrompt = (node: Value) =>
  kindOf(node) === "agent" && INSTRUCTIONS.every((key) => !asText(getIn(node, [key])).trim());

/** An agent with no prompt is valid, but is more often unfinished than meant. */
function AllClear() {
  const names = editor.use(({ draft }) =>
    [...nodesOf(draft)].flatMap(([name, node]) => (lacksPrompt(node) ? [name] : [])).join(", "),
  );
  if (!names) return <p className="all-clear">✓ No problems found. The team is ready to run.</p>;
  return (
    <p className="muted">
      The team can run, but nothing tells <bdi>{names}</bdi> what to do. Write a prompt for each agent.
    </p>
  );
}

export function Checks() {
  const problems = checks.use((state) => state.problems);
  const isEmpty = editor.use(({ draft }) => nodesOf(draft).size === 0);
  if (isEmpty) return <p className="muted">The team is checked as you type. Add an agent to begin.</p>;
  if (problems.length === 0) return <AllClear />;
  return (
    <ul className="checks" aria-label="Checks">
      {problems.map((problem, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two checks may say the same
        <li key={index} className={`notice ${problem.severity}`}>
          <span>
            <span className="visually-hidden">{problem.severity}: </span>
            <Message text={problem.message} />
          </span>
          <span className="links">
            <FixButton problem={problem} />
            <button type="button" className="link-button" onClick={() => reveal(problem.place)}>
              Show
            </button>
          </span>
        </li>
      ))}
    </ul>
  );
}
