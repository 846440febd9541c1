import { type ReactNode, useLayoutEffect, useRef } from "react";
import { count } from "./format";
import type { Snapshot } from "./live";
import { Moves } from "./Moves";
import type { Scene } from "./scene";
import { type TurnActions, TurnCard } from "./TurnCard";
import { useExcerpt } from "./useExcerpt";

interface Props {
  run: string;
  scene: Scene;
  drafts?: Snapshot["drafts"];
  selected: number | null;
  mayAnswer: boolean;
  /** Draws only the last few turns, to keep up with a drag. */
  brief?: boolean;
  actions: TurnActions;
  before?: ReactNode;
  after?: ReactNode;
}

const CARDS = 10;
const BRIEF_CARDS = 3;
const NEAR_THE_END = 48;

export function Conversation({ run, scene, drafts, selected, mayAnswer, brief, actions, before, after }: Props) {
  const list = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  const { turns } = scene;
  const picked = selected && selected <= turns.length ? selected : null;
  const { from, to, hold, showEarlier, showLater } = useExcerpt(turns.length, picked, brief ? BRIEF_CARDS : CARDS);

  useLayoutEffect(() => {
    const box = list.current;
    const card = box?.querySelector<HTMLElement>(`article[data-turn="${picked}"]`);
    following.current = !card;
    if (!box || !card) return;
    const top = card.offsetTop - 10;
    box.scrollTop = Math.min(Math.max(box.scrollTop, top + card.offsetHeight + 64 - box.clientHeight), top);
  }, [picked]);
  useLayoutEffect(() => {
    if (list.current && following.current) list.current.scrollTop = list.current.scrollHeight;
  });
  const noteScroll = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = list.current ?? {};
    following.current = picked === null && scrollHeight - scrollTop - clientHeight < NEAR_THE_END;
    if (picked === null && !following.current && !brief) hold();
  };

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div className="conversation" ref={list} onScroll={noteScroll} tabIndex={0}>
      {before}
      <Moves moves={scene.prelude} />
      {from > 0 && (
        <button type="button" className="button quiet" onClick={showEarlier}>
          Show earlier turns ({count(from, "turn")} above)
        </button>
      )}
      {turns.slice(from, to).map((turn) => (
        <TurnCard
          key={turn.number}
          run={run}
          turn={turn}
          answers={scene.answers}
          draft={drafts?.get(turn.items.at(-1)?.seq ?? 0)}
          selected={turn.number === picked}
          mayAnswer={mayAnswer}
          actions={actions}
        />
      ))}
      {to < turns.length && (
        <button type="button" className="button quiet" onClick={showLater}>
          Show later turns ({count(turns.length - to, "turn")} below)
        </button>
      )}
      {scene.run?.status === "queued" && <p className="aside">Queued. A worker will take the run up.</p>}
      {to === turns.length && after}
    </div>
  );
}
