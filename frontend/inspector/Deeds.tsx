// What happened inside a turn, in order.
import { useState } from "react";
import { request } from "../site/request";
import { toast } from "../site/toast";
import { AskForm } from "./Ask";
import { classes, duration, sentence } from "./format";
import type { Draft } from "./live";
import { Markup } from "./Markup";
import type { AnswerRow, AskRow, Deed, NoticeRow, ReplyRow, ResultRow, ToolRow } from "./rows";
import { StreamedText } from "./StreamedText";
import { isOpen, type Scene, type Turn } from "./scene";

interface Props {
  run: string;
  turn: Turn;
  answers: Scene["answers"];
  draft?: Draft;
  mayAnswer: boolean;
}

export function Deeds({ run, turn, answers, draft, mayAnswer }: Props) {
  const { deeds } = turn;
  const open = isOpen(turn);
  const resultOf = (tool: ToolRow) =>
    deeds.find((deed): deed is ResultRow => deed.kind === "result" && deed.call === tool.call && deed.seq > tool.seq);
  const wasStarted = (result: ResultRow) =>
    deeds.some((deed) => deed.kind === "tool" && deed.call === result.call && deed.seq < result.seq);

  return deeds.map((deed: Deed, index) => {
    const next = deeds[index + 1];
    switch (deed.kind) {
      case "queued":
        return (
          <p key={deed.id} className="aside">
            {next ? `Queued ${duration(next.t - deed.t)}` : "Queued"} for a free place on {deed.model}.
          </p>
        );
      case "call":
        return open && !next && <Writing key={deed.id} draft={draft} />;
      case "reply":
        return <Reply key={deed.id} reply={deed} />;
      case "notice":
        return <Notice key={deed.id} notice={deed} />;
      case "tool":
        return <Tool key={deed.id} run={run} tool={deed} result={resultOf(deed)} open={open} />;
      case "result":
        return !wasStarted(deed) && <Tool key={deed.id} run={run} result={deed} open={open} />;
      default:
        return (
          <Asked key={deed.id} run={run} ask={deed} answer={answers.get(deed.question)} live={open && mayAnswer} />
        );
    }
  });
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
  stopped: "Stopped",
};

function Reply({ reply: { html, reasoning, cutOff, failure } }: { reply: ReplyRow }) {
  const next = failure?.retry ? `Tried again after ${duration(failure.retry)}.` : "Tried again.";
  return (
    <>
      {reasoning && <Reasoning text={reasoning} label="Reasoning" />}
      {html && (
        <div className={failure && "abandoned"}>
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
          <b>{FAILURES[failure.kind]}.</b> <bdi>{failure.error}</bdi> {failure.retry !== null && next}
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

function Tool({ run, tool, result, open }: { run: string; tool?: ToolRow; result?: ResultRow; open: boolean }) {
  const [whole, setWhole] = useState<string>();
  const fetchWhole = () =>
    request<{ result: string }>(`/runs/${run}/events/${result?.seq}/`).then(
      (event) => setWhole(event.result),
      (error) => toast(error.message, "danger"),
    );
  const took = tool && result ? duration(result.t - tool.t) : "not run";
  const ending = result ? `${result.error ? "✕" : "✓"} ${took}` : open ? "running…" : "did not finish";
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

function Asked({ run, ask, answer, live }: { run: string; ask: AskRow; answer?: AnswerRow; live: boolean }) {
  return (
    <div className={classes("ask stack", !answer && "pending")}>
      <b className="small">{WANTS[ask.wants]}</b>
      <Markup html={ask.html} />
      {(ask.wants === "approval" || ask.wants === "rerun") && <pre>{`${ask.tool} ${ask.arguments}`}</pre>}
      {answer && <Answer answer={answer} />}
      {!answer && (live ? <AskForm run={run} ask={ask} /> : <p className="muted">Not answered.</p>)}
    </div>
  );
}

function Answer({ answer }: { answer: AnswerRow }) {
  const approved = answer.changed ? "Approved with changed arguments" : "Approved";
  return (
    <p className="answer" dir="auto">
      <b>{answer.approve === null ? "Answer" : answer.approve ? approved : "Refused"}</b> {answer.text || answer.reason}
    </p>
  );
}
