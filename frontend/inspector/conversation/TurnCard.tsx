import { memo } from "react";
import { classes, count, dotted, duration, MODES, spentInTurn } from "../format";
import type { Draft } from "../state/live";
import { type Activity, activityOf, isOpen, type Scene, type Turn } from "../state/scene";
import { Saves } from "../values/StateTab";
import { Moves } from "./Moves";
import { TurnItems } from "./TurnItems";
import { useSilence } from "./useSilence";

/** What can be done with a turn. Each is left out where it is not offered. */
export interface TurnActions {
  select: (turn: number) => void;
  showCall?: (turn: number, call: number) => void;
  fork?: (turn: number) => void;
  correct?: (turn: number) => void;
}

interface Props {
  run: string;
  turn: Turn;
  indent: number;
  answers: Scene["answers"];
  draft?: Draft;
  selected: boolean;
  mayAnswer: boolean;
  actions: TurnActions;
}

const MOST_INDENT = 4;
const MOST_JOINED = 5;

const joined = (after: number[]): string =>
  after.length > MOST_JOINED ? count(after.length, "turn") : after.join(", ");

function Card({ run, turn, indent, answers, draft, selected, mayAnswer, actions }: Props) {
  const { number, progress } = turn;
  const open = isOpen(turn);
  const call = turn.items.findLast((item) => item.kind === "call");
  const done = progress ? [duration(progress.seconds), ...spentInTurn(progress.usage)] : [];
  const troubled = progress?.outcome === "failed" || progress?.outcome === "stopped";
  return (
    <div className="turn-block" style={{ marginInlineStart: Math.min(indent, MOST_INDENT) * 18 }}>
      <article
        className={classes("turn", `agent-${turn.colour}`, open && "open")}
        data-turn={number}
        aria-current={selected}
        aria-label={number > 0 ? `Turn ${number}, ${turn.node}` : `Guard ${turn.node}`}
      >
        <header>
          <button type="button" className="who" onClick={() => actions.select(number)}>
            <span className={number > 0 ? "turn-number" : "dot"}>{number > 0 && number}</span>
            <bdi className="truncate">{turn.node}</bdi>
          </button>
          <span className="muted">
            {open ? <Doing activity={activityOf(turn, answers)} draft={draft} /> : dotted(done)}
          </span>
          {troubled && (
            <span className={classes("badge", progress.outcome === "failed" && "danger")}>{progress.outcome}</span>
          )}
          {turn.beside && !turn.item && <span className="badge">beside {turn.beside}</span>}
          {turn.via === "flow" && !turn.item && turn.after.length > 1 && (
            <span className="badge">joins {joined(turn.after)}</span>
          )}
          {call && call.mode !== "tools" && (
            <span className="badge" title={MODES[call.mode].about}>
              {MODES[call.mode].label}
            </span>
          )}
          <span className="turn-actions">
            {call && actions.showCall && (
              <button type="button" className="link-button" onClick={() => actions.showCall?.(number, call.seq)}>
                What it saw
              </button>
            )}
            {!open && number > 0 && turn.step === "agent" && actions.correct && (
              <button
                type="button"
                className="link-button"
                title="Say where the message should have gone (C)"
                aria-keyshortcuts="C"
                onClick={() => actions.correct?.(number)}
              >
                Correct
              </button>
            )}
            {!open && number > 0 && actions.fork && (
              <button type="button" className="link-button" onClick={() => actions.fork?.(number)}>
                Fork here
              </button>
            )}
          </span>
        </header>
        <TurnItems run={run} turn={turn} answers={answers} draft={draft} mayAnswer={mayAnswer} />
        <Saves saves={turn.saves} />
      </article>
      <Moves moves={turn.moves} />
    </div>
  );
}

/** A model is said to write only while its words arrive. */
function Doing({ activity, draft }: { activity: Activity; draft?: Draft }) {
  const isSilent = useSilence(draft && draft.text.length + draft.reasoning.length);
  if (activity !== "calling the model") return activity;
  if (isSilent || !(draft?.text || draft?.reasoning)) return "waiting for the model";
  return draft.text ? "writing" : "reasoning";
}

export const TurnCard = memo(
  Card,
  (a, b) =>
    a.run === b.run &&
    a.turn.changed === b.turn.changed &&
    a.draft === b.draft &&
    a.selected === b.selected &&
    a.mayAnswer === b.mayAnswer &&
    a.actions === b.actions,
);
