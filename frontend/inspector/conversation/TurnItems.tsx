// What happened inside a turn, in order.
import { createContext, useContext, useState } from "react";
import { request } from "../../site/request";
import { toast } from "../../site/toast";
import { classes, duration, sentence } from "../format";
import type { Page } from "../page";
import type { AnswerRow, AskRow, MatchRow, NoticeRow, ReplyRow, ResultRow, ToolRow, TurnItem } from "../rows";
import type { Draft } from "../state/live";
import { isOpen, outcomeOf, type Scene, type Turn } from "../state/scene";
import { AskForm } from "./Ask";
import { Markup } from "./Markup";
import { Moves } from "./Moves";
import { StreamedText } from "./StreamedText";

interface Props {
  run: string;
  turn: Turn;
  answers: Scene["answers"];
  draft?: Draft;
  mayAnswer: boolean;
}

export function TurnItems({ run, turn, answers, draft, mayAnswer }: Props) {
  const { items } = turn;
  const open = isOpen(turn);
  const wasStarted = (result: ResultRow) =>
    items.some((item) => item.kind === "tool" && item.call === result.call && outcomeOf(item, turn) === result);

  return items.map((item: TurnItem, index) => {
    const next = items[index + 1];
    switch (item.kind) {
      case "queued":
        return (
          <p key={item.id} className="aside">
            {next ? `Queued ${duration(next.t - item.t)}` : "Queued"} for a free slot on {item.model}.
          </p>
        );
      case "call":
        return open && !next && <Writing key={item.id} draft={draft} />;
      case "reply":
        return <Reply key={item.id} reply={item} wasLast={!open && !next} />;
      case "match":
        return <Match key={item.id} match={item} />;
      case "notice":
        return <Notice key={item.id} notice={item} />;
      case "tool": {
        const outcome = outcomeOf(item, turn);
        if (typeof outcome === "object") return <Tool key={item.id} run={run} tool={item} result={outcome} />;
        const state = outcome ? "cut off; it may have taken effect" : open ? "running…" : "did not finish";
        return <Tool key={item.id} run={run} tool={item} state={state} />;
      }
      case "result":
        return !wasStarted(item) && <Tool key={item.id} run={run} result={item} />;
      case "forked":
      case "resumed":
        return <Moves key={item.id} moves={[item]} />;
      default:
        return (
          <Asked key={item.id} run={run} ask={item} answer={answers.get(item.question)} live={open && mayAnswer} />
        );
    }
  });
}

const UNDECIDED = {
  clear: "",
  unsure: "The examples were not clear.",
  unlike: "The message is unlike every example.",
};

function Match({ match: { outcome, likeness, route, nearest, withheld, problem } }: { match: MatchRow }) {
  const byModel = outcome === "model";
  return (
    <p className={classes("aside", !likeness && "warn")}>
      <b>{byModel ? "Left to the model." : outcome === "stay" ? "Kept by examples." : "Routed by examples."}</b>{" "}
      {byModel && <bdi>{problem || (likeness && UNDECIDED[likeness])} </bdi>}
      {byModel && withheld.length > 0 && <bdi>It was not offered {withheld.join(", ")}. </bdi>}
      {nearest && (
        <>
          Nearest example, for <bdi>{route}</bdi>: <q dir="auto">{nearest}</q>
        </>
      )}
    </p>
  );
}

function Reasoning({ text, label }: { text: string; label: string }) {
  return (
    <details className="reasoning">
      <summary>{label}</summary>
      <p dir="auto">{text}</p>
    </details>
  );
}

function Writing({ draft }: { draft?: Draft }) {
  return (
    <>
      {draft?.reasoning && <Reasoning text={draft.reasoning} label={draft.text ? "Reasoning" : "Reasoning…"} />}
      <StreamedText text={draft?.text ?? ""} />
    </>
  );
}

const FAILURES = {
  retry: "Call failed",
  adapt: "Request refused",
  overflow: "Prompt too long",
  fatal: "Call failed",
  stopped: "Call cut short",
};

function Reply({ reply: { html, reasoning, cutOff, failure }, wasLast }: { reply: ReplyRow; wasLast: boolean }) {
  const whyStopped = wasLast ? "The turn was stopped." : "Its worker was shut down, so the call is made again.";
  const after = failure?.retry ? ` after ${duration(failure.retry)}` : "";
  const next = failure?.fallback ? <b>{`${failure.fallback} took the call${after}.`}</b> : `Tried again${after}.`;
  return (
    <>
      {reasoning && <Reasoning text={reasoning} label="Reasoning" />}
      {html && (
        <div className={failure ? "abandoned" : undefined}>
          <Markup html={html} />
        </div>
      )}
      {cutOff && (
        <p className="aside warn">
          <b>Cut off.</b> The reply reached the token limit before its end. Raise max_tokens for all of it.
        </p>
      )}
      {failure && (
        <p className={classes("aside", failure.retry !== null ? "warn" : failure.kind !== "stopped" && "danger")}>
          <b>{FAILURES[failure.kind]}.</b> <bdi>{failure.error || (failure.kind === "stopped" && whyStopped)}</bdi>{" "}
          {failure.retry !== null && next}
        </p>
      )}
    </>
  );
}

const NOTICES: Record<string, string> = {
  repair: "Reply repaired",
  refused: "Refused by a plugin",
  narrated_again: "Narrated handoff again",
  output_schema: "Not the schema",
  history_trimmed: "History left out",
};

function Notice({ notice: { about, message, reminder } }: { notice: NoticeRow }) {
  return (
    <p className="aside warn">
      <b>{NOTICES[about] ?? sentence(about)}.</b> <bdi>{message}</bdi>
      {reminder && <q dir="auto">{reminder}</q>}
    </p>
  );
}

function Tool({ run, tool, result, state }: { run: string; tool?: ToolRow; result?: ResultRow; state?: string }) {
  const [whole, setWhole] = useState<string>();
  const fetchWhole = () =>
    request<{ result: string }>(`/runs/${run}/events/${result?.seq}/`).then(
      (event) => setWhole(event.result),
      (error) => toast(error.message, "danger"),
    );
  const took = tool && result ? duration(result.t - tool.t) : "not run";
  const ending = result ? `${result.error ? "✕" : "✓"} ${took}` : state;
  return (
    <details className={classes("tool-call", result?.error && "failed")}>
      <summary>
        <span className="truncate">
          <b>{(tool ?? result)?.tool}</b>
          {tool && `(${tool.brief})`}
        </span>
        <span className="ending">{ending}</span>
        {result?.error && <span className="truncate why">{result.text}</span>}
      </summary>
      {tool && <pre>{tool.arguments}</pre>}
      {result && <pre dir="auto">{whole ?? result.text}</pre>}
      {result?.more && whole === undefined && (
        <button type="button" className="link-button" onClick={fetchWhole}>
          Show the whole result
        </button>
      )}
    </details>
  );
}

const WANTS = { question: "A question", human: "Your turn", approval: "Needs approval", rerun: "Run it again?" };

export const AroundQuestions = createContext<Pick<Page, "othersAnswer" | "approvedEarlier" | "writtenSince">>({
  othersAnswer: {},
  approvedEarlier: {},
  writtenSince: [],
});

function Asked({ run, ask, answer, live }: { run: string; ask: AskRow; answer?: AnswerRow; live: boolean }) {
  const { othersAnswer, approvedEarlier, writtenSince } = useContext(AroundQuestions);
  const others = new Map(Object.entries(othersAnswer)).get(ask.approvers.join(","));
  const earlier = new Map(Object.entries(approvedEarlier)).get(ask.tool);
  const showsCall = (ask.wants === "approval" || ask.wants === "rerun") && ask.arguments !== "";
  const form = others ? <p className="muted">This is for {others} to answer.</p> : <AskForm run={run} ask={ask} />;
  return (
    <div className={classes("ask stack", !answer && "pending")}>
      <b className="small">{WANTS[ask.wants]}</b>
      <Markup html={ask.html} />
      {showsCall && <pre>{`${ask.tool} ${ask.arguments}`}</pre>}
      {ask.given && <pre>{`Given by the run: ${ask.given}`}</pre>}
      {earlier && !answer && live && (
        <p className="notice warn" dir="auto">
          {earlier}
        </p>
      )}
      {writtenSince.length > 0 && !answer && live && (
        <p>
          <span className="muted">The guest has since written:</span> <bdi>{writtenSince.join(" · ")}</bdi>
        </p>
      )}
      {ask.deadline && !answer && live && (
        <p className="small">
          Refused if not approved by{" "}
          <b>{new Date(ask.deadline).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" })}</b>.
        </p>
      )}
      {answer && <Answer answer={answer} />}
      {!answer && (live ? form : <p className="muted">Not answered.</p>)}
    </div>
  );
}

function Answer({ answer }: { answer: AnswerRow }) {
  const by = answer.by && ` by ${answer.by}`;
  const decision = `${answer.approve ? "Approved" : "Refused"}${by}${answer.changed ? ", with changed arguments" : ""}`;
  return (
    <p className="answer" dir="auto">
      <b>{answer.approve === null ? `Answer${by}` : decision}</b> {answer.text || answer.reason}
    </p>
  );
}
