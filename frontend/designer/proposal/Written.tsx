// What the model wrote, word by word, with all that bears on accepting it.
import { counted } from "../canvas/NodeCard";
import { Message } from "../fields/Problems";
import type { Change, Difference, FixEval, Proposal } from "./state";

const TONES = { added: "ok", removed: "danger", changed: "warn", moved: "" };
const TAGS = { same: "span", del: "del", ins: "ins" } as const;
const VERDICTS = { better: ["Better", "ok"], worse: ["Worse", "danger"], too_few: ["Too few runs to tell", ""] };

function Changed({ where, verb, pieces }: Change) {
  return (
    <section className="proposed-change">
      <h3>
        <bdi>{where.join(" › ")}</bdi> <span className={`badge ${TONES[verb]}`}>{verb}</span>
      </h3>
      <div className="words" dir="auto">
        {pieces.map(({ mark, text }, index) => {
          const Tag = TAGS[mark];
          // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text never move
          return <Tag key={index}>{text}</Tag>;
        })}
      </div>
    </section>
  );
}

function Tested({ url, ended, problem, dryRun, done, planned, before, after, comparison }: FixEval) {
  const [verdict, tone] = VERDICTS[comparison ?? "too_few"];
  return (
    <>
      <dl className="facts">
        <dt>The draft</dt>
        <dd>{before}</dd>
        <dt>With the fix</dt>
        <dd>{after}</dd>
      </dl>
      <p className="row" role="status">
        <span className={`badge ${ended ? tone : "running"}`}>{ended ? verdict : `${done} of ${planned} runs`}</span>
        <a href={url} target="_blank" rel="noopener">
          Open the eval
        </a>
      </p>
      {problem && <p className="danger-text">{problem}</p>}
      {dryRun && <p className="danger-text">The team has no model, and dry runs say nothing about the fix.</p>}
    </>
  );
}

export function Written({ proposal, difference }: { proposal: Proposal; difference: Difference }) {
  const { model, attempts, cost, note } = proposal;
  return (
    <>
      <p className="muted">
        Written by <bdi>{model}</bdi> in {counted(attempts, "attempt")}
        {cost ? `, for $${cost.toFixed(cost < 0.1 ? 4 : 2)}` : ""}.
      </p>
      {note && (
        <div className="card stack">
          <p>{note}</p>
          {proposal.eval && <Tested {...proposal.eval} />}
        </div>
      )}
      {difference.outside.length > 0 && (
        <p className="notice warn">
          <b>Reaches outside:</b> <bdi>{difference.outside.join(", ")}</bdi>. Look at each address before you accept.
        </p>
      )}
      {difference.problems.map(({ severity, message }) => (
        <p key={message} className={`field-problem ${severity}`}>
          <Message text={message} />
        </p>
      ))}
      {difference.changes.map((change) => (
        <Changed key={JSON.stringify(change.where)} {...change} />
      ))}
    </>
  );
}
