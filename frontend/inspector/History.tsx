import { useEffect, useRef } from "react";
import { classes, number } from "./format";
import { isOpen, startedWith, type Turn } from "./scene";
import { useExcerpt } from "./useExcerpt";

interface Props {
  turns: Turn[];
  selected: number | null;
  onSelect: (turn: number) => void;
}

const CHIPS = 15;

/** `node_history`, as chips. */
export function History({ turns, selected, onSelect }: Props) {
  const list = useRef<HTMLOListElement>(null);
  const { from, to, showEarlier, showLater } = useExcerpt(turns.length, selected, CHIPS);
  const focus = Math.min(selected ?? turns.length, turns.length);
  useEffect(() => {
    const strip = list.current;
    const chip = strip?.querySelector<HTMLElement>(`[data-turn="${focus}"]`);
    if (!strip || !chip) return;
    const end = chip.offsetLeft + chip.offsetWidth + 40 - strip.clientWidth;
    strip.scrollLeft = Math.min(Math.max(strip.scrollLeft, end), chip.offsetLeft - 40);
  }, [focus]);

  return (
    <ol className="history" aria-label="Node history" ref={list}>
      {turns.length === 0 && <li className="muted">No turn has begun yet.</li>}
      {from > 0 && <More label={`${number(from)} earlier`} onClick={showEarlier} />}
      {turns.slice(from, to).map((turn) => (
        <li key={turn.number} className={startedWith(turn, turns[turn.number - 2]) ? "beside" : undefined}>
          <button
            type="button"
            className={classes("chip", `agent-${turn.colour}`, isOpen(turn) && "open", turn.progress?.outcome)}
            data-turn={turn.number}
            aria-current={turn.number === selected}
            title={turn.beside ? `Side by side with turn ${turn.beside}` : undefined}
            onClick={() => onSelect(turn.number)}
          >
            <span className="turn-number">{turn.number}</span>
            <bdi className="truncate">{turn.node}</bdi>
          </button>
        </li>
      ))}
      {to < turns.length && <More label={`${number(turns.length - to)} later`} onClick={showLater} />}
    </ol>
  );
}

function More({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <li>
      <button type="button" className="chip more" onClick={onClick}>
        {label}
      </button>
    </li>
  );
}
