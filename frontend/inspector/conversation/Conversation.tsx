import { type ReactNode, useLayoutEffect, useRef } from "react";
import { count } from "../format";
import type { Snapshot } from "../state/live";
import type { Scene } from "../state/scene";
import { Entries } from "../values/Entries";
import { countTurns, positionOf } from "../values/fans";
import { Moves } from "./Moves";
import type { TurnActions } from "./TurnCard";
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
  const { outline, answers } = scene;
  const position = positionOf(outline, selected);
  const picked = position && selected;
  const { from, to, hold, showEarlier, showLater } = useExcerpt(outline.length, position, brief ? BRIEF_CARDS : CARDS);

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
          Show earlier turns ({count(countTurns(outline.slice(0, from)), "turn")} above)
        </button>
      )}
      <Entries
        entries={outline.slice(from, to)}
        reading={{ run, answers, drafts, selected: picked, mayAnswer, actions }}
      />
      {to < outline.length && (
        <button type="button" className="button quiet" onClick={showLater}>
          Show later turns ({count(countTurns(outline.slice(to)), "turn")} below)
        </button>
      )}
      {scene.run?.status === "queued" && <p className="aside">Queued. A worker will take the run up.</p>}
      {to === outline.length && after}
    </div>
  );
}
