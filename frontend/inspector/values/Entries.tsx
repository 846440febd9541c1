// The conversation's entries: turns, guards with their verdicts, and fans with their items.
import { type ReactNode, useState } from "react";
import { Moves } from "../conversation/Moves";
import { type TurnActions, TurnCard } from "../conversation/TurnCard";
import { classes, count, dotted, duration, number } from "../format";
import type { Snapshot } from "../state/live";
import { activityOf, isOpen, type Scene, type Turn } from "../state/scene";
import { type Entry, type Fan, type Item, type ItemStatus, statusOf } from "./fans";

export interface Reading {
  run: string;
  answers: Scene["answers"];
  drafts?: Snapshot["drafts"];
  selected: number | null;
  mayAnswer: boolean;
  actions: TurnActions;
}

/** `depth` is that of the item or the guard around them, which is already set apart. */
export function Entries({ entries, reading, depth = 0 }: { entries: Entry[]; reading: Reading; depth?: number }) {
  return entries.map((entry) => {
    if (entry.kind === "fan") return <FanCard key={entry.id} fan={entry} reading={reading} />;
    if (entry.number < 0) return <GuardCard key={entry.id} turn={entry} reading={reading} />;
    return <Card key={entry.id} turn={entry} reading={reading} depth={depth} />;
  });
}

function Card({
  turn,
  reading: { drafts, selected, ...rest },
  depth,
}: {
  turn: Turn;
  reading: Reading;
  depth: number;
}) {
  const draft = drafts?.get(turn.items.at(-1)?.seq ?? 0);
  return (
    <TurnCard {...rest} turn={turn} indent={turn.depth - depth} draft={draft} selected={turn.number === selected} />
  );
}

interface FoldedProps {
  className: string;
  summary: ReactNode;
  /** It opens whenever this changes to something, and can still be closed. */
  opensFor: string | number | false;
  children: ReactNode;
}

/** What is folded away is not drawn, since there may be a thousand of them. */
function Folded({ className, summary, opensFor, children }: FoldedProps) {
  const [state, setState] = useState({ opensFor, open: opensFor !== false });
  const open = state.opensFor === opensFor ? state.open : state.open || opensFor !== false;
  if (state.opensFor !== opensFor) setState({ opensFor, open });
  return (
    <details
      className={className}
      open={open}
      onToggle={({ currentTarget }) => currentTarget.open !== open && setState({ opensFor, open: currentTarget.open })}
    >
      <summary>{summary}</summary>
      {open && <div className="inside">{children}</div>}
    </details>
  );
}

function GuardCard({ turn, reading }: { turn: Turn; reading: Reading }) {
  const { verdict } = turn;
  const hasBlocked = verdict?.passed === false;
  const needsYou = isOpen(turn) && activityOf(turn, reading.answers) === "waiting for a person";
  const judged = `the ${verdict?.stage === "input" ? "message" : "output"}`;
  const unjudged = isOpen(turn) ? "is checking…" : "gave no verdict";
  const blocked = verdict?.error ? `could not answer, so it blocked ${judged}` : `blocked ${judged}`;
  const summary = (
    <span className="truncate">
      {verdict && (verdict.passed ? "✓ " : "✕ ")}Guard <b dir="auto">{turn.node}</b>{" "}
      {verdict ? (verdict.passed ? `passed ${judged}` : blocked) : unjudged}
    </span>
  );
  return (
    <Folded
      className={classes("guard-card", hasBlocked && "blocked")}
      summary={summary}
      opensFor={reading.selected === turn.number ? "picked" : needsYou ? "asks" : hasBlocked && "blocked"}
    >
      <Card turn={turn} reading={reading} depth={turn.depth} />
      {verdict?.error && <p dir="auto">{verdict.error}</p>}
      {hasBlocked && (
        <p>
          The person was told: <q dir="auto">{verdict.reply}</q>
        </p>
      )}
    </Folded>
  );
}

const SIGNS: Record<ItemStatus, string> = {
  waiting: "waiting for a person",
  running: "running…",
  failed: "failed",
  stopped: "stopped",
  done: "✓",
};
const [FIRST_ITEMS, MORE_ITEMS] = [6, 200];

function ItemRow({ item, status, reading }: { item: Item; status: ItemStatus; reading: Reading }) {
  const seconds = item.turns.reduce((sum, turn) => sum + (turn.progress?.seconds ?? 0), 0);
  const picked = item.turns.find((turn) => turn.number === reading.selected);
  const summary = (
    <>
      <span className="number muted">{item.index + 1}</span>
      <bdi className="truncate" title={item.text}>
        {item.text}
      </bdi>
      <span className="ending">{status === "done" ? `${SIGNS.done} ${duration(seconds)}` : SIGNS[status]}</span>
    </>
  );
  return (
    <Folded
      className={`fan-item ${status}`}
      summary={summary}
      opensFor={picked?.number ?? (status === "waiting" && status)}
    >
      <Entries entries={item.entries} reading={reading} depth={item.turns[0]?.depth} />
    </Folded>
  );
}

function FanCard({ fan, reading }: { fan: Fan; reading: Reading }) {
  const [listed, setListed] = useState(FIRST_ITEMS);
  const items = fan.items.flatMap((item) => ({ item, status: statusOf(item, reading.answers) }));
  const tally = (wanted: ItemStatus) => items.filter(({ status }) => status === wanted).length;
  const told = (wanted: ItemStatus) => tally(wanted) > 0 && `${number(tally(wanted))} ${wanted}`;
  // Past the first few, an item is listed only if it needs a look. A whole list that fails is told by its count.
  const failed = items.filter(({ status }) => status === "failed").slice(0, listed);
  const shown = items.filter(
    (one) =>
      one.item.index < listed ||
      failed.includes(one) ||
      ["waiting", "running"].includes(one.status) ||
      one.item.turns.some((turn) => turn.number === reading.selected),
  );
  const unstarted = fan.count - items.length;
  return (
    <div className="turn-block">
      <section className={`fan agent-${fan.colour}`} aria-label={`${fan.to}, for each of ${count(fan.count, "item")}`}>
        <header>
          <span className="turn-number">×{number(fan.count)}</span>
          <b dir="auto">{fan.to}</b>
          <span className="muted">
            {fan.count === 0
              ? "The list was empty."
              : dotted([
                  ...(["done", "failed", "stopped", "running", "waiting"] as const).map(told),
                  unstarted > 0 && `${number(unstarted)} not started`,
                  fan.count > fan.atOnce && `${fan.atOnce} at once`,
                ])}
          </span>
        </header>
        {shown.map(({ item, status }) => (
          <ItemRow key={item.index} item={item} status={status} reading={reading} />
        ))}
        {shown.length < items.length && (
          <button type="button" className="link-button" onClick={() => setListed(listed + MORE_ITEMS)}>
            Show more items ({number(items.length - shown.length)} not shown)
          </button>
        )}
      </section>
      <Moves moves={fan.moves} />
    </div>
  );
}
