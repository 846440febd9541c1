// One run's rows and streamed text, kept up to date over a socket that comes back by itself.

import type { AsRead } from "../page";
import type { Row } from "../rows";
import { hasEnded } from "./ended";

type Channel = "text" | "reasoning";

interface Patch {
  seq: number;
  t: number;
  age: number;
  rows: Row[];
}

interface Piece {
  call: number;
  channel: Channel;
  text: string;
}

/** An observed run is sent whole each time that more of its trace has been read. */
interface Reading {
  number: number;
  page: AsRead;
}

/** What a model call has written so far. */
export type Draft = Record<Channel, string>;

export interface Snapshot {
  rows: readonly Row[];
  /** By the seq of the call. */
  drafts: ReadonlyMap<number, Draft>;
  seq: number;
  /** The last event's place on the timeline, and the value of `performance.now()` when it happened. */
  t: number;
  happened: number;
  reading?: Reading;
  connection: "connecting" | "open" | "lost" | "refused" | "done";
}

export const NOTHING: Snapshot = { rows: [], drafts: new Map(), seq: 0, t: 0, happened: 0, connection: "connecting" };

const ACCESS_LOST = 4403;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

export class LiveRun {
  private current = NOTHING;
  private readonly listeners = new Set<() => void>();
  private socket: WebSocket | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private delay = FIRST_RETRY_MS;

  constructor(private readonly id: string) {
    this.connect();
  }

  snapshot = (): Snapshot => this.current;

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  close(): void {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
  }

  private connect(): void {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const socket = new WebSocket(`${scheme}://${location.host}/ws/runs/${this.id}?after=${this.current.seq}&view=1`);
    // The text so far is sent again to each new socket.
    socket.onopen = () => this.update({ connection: "open", drafts: new Map() });
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    socket.onclose = ({ code }) => this.lose(code);
    this.socket = socket;
  }

  private lose(code: number): void {
    if (code === ACCESS_LOST) {
      this.update({ connection: "refused" });
      return;
    }
    this.update({ connection: "lost" });
    this.timer = setTimeout(() => this.connect(), this.delay);
    this.delay = Math.min(this.delay * 2, LONGEST_RETRY_MS);
  }

  private receive({ patch, stream, reading }: { patch: Patch | null; stream: Piece[]; reading?: Reading }): void {
    this.delay = FIRST_RETRY_MS;
    if (patch && reading) {
      const { rows, seq, t, age } = patch;
      this.update({ rows, seq, t, happened: performance.now() - age * 1000, reading });
      return;
    }
    if (stream.length > 0) this.update({ drafts: written(this.current.drafts, stream) });
    if (!patch || patch.seq <= this.current.seq) return;
    const rows = patch.rows.filter((row) => row.seq > this.current.seq);
    const drafts = new Map(this.current.drafts);
    for (const row of rows) if (row.kind === "reply" && row.call) drafts.delete(row.call);
    const happened = performance.now() - patch.age * 1000;
    this.update({ rows: this.current.rows.concat(rows), drafts, seq: patch.seq, t: patch.t, happened });
    if (rows.some((row) => row.kind === "run" && hasEnded(row.status))) {
      this.close();
      this.update({ connection: "done" });
    }
  }

  private update(change: Partial<Snapshot>): void {
    this.current = { ...this.current, ...change };
    for (const listener of this.listeners) listener();
  }
}

function written(before: ReadonlyMap<number, Draft>, pieces: Piece[]): Map<number, Draft> {
  const drafts = new Map(before);
  for (const { call, channel, text } of pieces) {
    const draft = drafts.get(call) ?? { text: "", reasoning: "" };
    drafts.set(call, { ...draft, [channel]: draft[channel] + text });
  }
  return drafts;
}
