import { useState } from "react";

export interface Excerpt {
  from: number;
  to: number;
  /** Keeps what is drawn now, as the list grows under a reader. */
  hold: () => void;
  showEarlier: () => void;
  showLater: () => void;
}

/**
 * The stretch of a long list that is worth drawing: about `size` items around `focus` (counted from 1), or at the end.
 * It moves a page at a time, so that picking a turn that is already in sight shifts nothing.
 */
export function useExcerpt(total: number, focus: number | null, size: number): Excerpt {
  const page = Math.floor((Math.min(focus ?? total, total) - 1) / size);
  const [asked, setAsked] = useState({ from: Number.POSITIVE_INFINITY, to: 0 });
  const [near, far] = [Math.max((page - 1) * size, 0), (page + 2) * size];
  const apart = near > asked.to || far < asked.from;
  const from = apart ? near : Math.min(near, asked.from);
  const to = Math.min(apart ? far : Math.max(far, asked.to), total);
  return {
    from,
    to,
    hold: () => from < asked.from && setAsked({ from, to: to + 5 * size }),
    showEarlier: () => setAsked({ from: Math.max(from - 5 * size, 0), to }),
    showLater: () => setAsked({ from, to: to + 5 * size }),
  };
}
