// Saying a team, a change or a fix in words. It stands in the workbench's place until it is accepted or closed.
import { useMemo, useState } from "react";
import { Refusal } from "../../site/request";
import { toast } from "../../site/toast";
import { fit } from "../canvas/camera";
import { nodesOf } from "../document/team";
import { asMapping, type Mapping, mapping, read } from "../document/value";
import { Message } from "../fields/Problems";
import { ask, messageOf } from "../server";
import { change, editor, select, TEAM } from "../state/editor";
import { catchUp, revisionOf } from "../state/saving";
import { Asking } from "./Asking";
import { MarkedCanvas } from "./MarkedCanvas";
import { type Difference, PROPOSAL_URL, type Proposal, useProposal } from "./state";
import { Written } from "./Written";

const isGone = (error: unknown): boolean => error instanceof Refusal && ["gone", "not_found"].includes(error.code);

function Faults({ problems }: { problems: string[] }) {
  return problems.map((problem) => (
    <p key={problem}>
      <Message text={problem} />
    </p>
  ));
}

function Writing({ model, attempts, mostAttempts, problems }: Proposal) {
  return (
    <>
      <p role="status">
        <span className="badge running">Writing</span> <bdi>{model}</bdi>, attempt{" "}
        {Math.min(attempts + 1, mostAttempts)} of at most {mostAttempts}. You may close this and come back.
      </p>
      {problems.length > 0 && (
        <div className="notice warn">
          <b>The checks sent the last attempt back.</b>
          <Faults problems={problems} />
        </div>
      )}
    </>
  );
}

function useDrafts(difference?: Difference | null): { before: Mapping; after: Mapping } {
  const draft = editor.use((state) => state.draft);
  const [before, after] = [difference?.before, difference?.after];
  const proposed = useMemo(
    () => before && after && { before: asMapping(read(before)), after: asMapping(read(after)) },
    [before, after],
  );
  return proposed || { before: draft, after: draft };
}

export default function Describe({ source, onClose }: { source: string; onClose: () => void }) {
  const { answer, problem, setProblem, load } = useProposal();
  const [isRetrying, setRetrying] = useState(false);
  const last = answer?.proposal ?? null;
  const proposal = last && !isRetrying && (!source || last.source === source) ? last : null;
  const drafts = useDrafts(proposal?.difference);
  const isNew = editor.use(({ draft }) => nodesOf(draft).size === 0);
  const fixing = source || (last?.source ?? "");

  const close = (accepted: boolean) => ask(`${PROPOSAL_URL}${proposal?.id}/close/`, mapping({ accepted }));
  const discard = () =>
    close(false).then(onClose, (error) => (isGone(error) ? onClose() : setProblem(messageOf(error))));
  const accept = async ({ revision }: Difference) => {
    await catchUp().catch(() => {});
    if (editor.get().draft === drafts.after) return; // the second click of a double click
    if (revisionOf(editor.get().draft) !== revision) {
      if (await load()) setProblem("The draft has changed meanwhile. This is now the difference to it: look again.");
      return;
    }
    change(drafts.after);
    if (editor.get().draft !== drafts.after) return;
    await close(true).catch(() => {});
    select(TEAM, []);
    onClose();
    fit();
    toast("It is in the draft, and not published. Undo takes it back.");
  };

  const difference = proposal?.difference;
  return (
    <div className="workbench proposal scratch">
      <div className="panel drawing">
        <MarkedCanvas {...drafts} />
      </div>
      <section className="panel" aria-labelledby="proposal-title">
        <div className="panel-head">
          <h2 id="proposal-title">{fixing ? "Suggest a fix" : isNew ? "Describe a team" : "Describe a change"}</h2>
          <span className="spacer" />
          <button type="button" className="button quiet small" onClick={onClose}>
            Close
          </button>
        </div>
        <div className="panel-body stack">
          {problem && (
            <p className="notice danger" role="alert">
              <Message text={problem} />
            </p>
          )}
          {proposal?.status === "failed" && (
            <div className="notice danger" role="alert">
              <Faults problems={proposal.problems} />
            </div>
          )}
          {answer && (!proposal || proposal.status === "failed") && (
            <Asking
              models={answer.models}
              source={fixing}
              isNew={isNew}
              last={last}
              onAsk={(body) => load(body).then((isAsked) => isAsked && setRetrying(false))}
            />
          )}
          {proposal?.status === "writing" && <Writing {...proposal} />}
          {proposal && difference && <Written proposal={proposal} difference={difference} />}
        </div>
        {proposal && (
          <div className="form-actions">
            {difference && (
              <>
                <button type="button" className="button primary" onClick={() => accept(difference)}>
                  Accept
                </button>
                <button type="button" className="button" onClick={() => setRetrying(true)}>
                  Ask again
                </button>
              </>
            )}
            <button type="button" className="button quiet" onClick={discard}>
              {proposal.status === "writing" ? "Stop" : "Discard"}
            </button>
          </div>
        )}
      </section>
    </div>
  );
}
