import { nodesOf } from "../document/team";
import { FixButton, Message } from "../fields/Problems";
import { checks } from "../state/checks";
import { editor } from "../state/editor";
import { reveal } from "../state/reveal";

export function Checks() {
  const problems = checks.use((state) => state.problems);
  const isEmpty = editor.use(({ draft }) => nodesOf(draft).size === 0);
  if (isEmpty) return <p className="muted">The team is checked as you type. Add an agent to begin.</p>;
  if (problems.length === 0) return <p className="all-clear">✓ No problems found. The team is ready to run.</p>;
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
