// What runs/chat/transcript.py sends.
export interface Item {
  kind: "reply" | "question" | "answer";
  name: string;
  /** Plain text for an answer, and otherwise HTML. */
  text: string;
}

export interface Thumb {
  up: boolean;
  comment: string;
}

export interface Exchange {
  id: string;
  number: number;
  task: string;
  items: Item[];
  status: "working" | "question" | "approval" | "done" | "failed" | "stopped";
  speaker: string;
  thumb: Thumb | null;
  attachments: string[];
  files: { id: string; name: string }[];
}

export type Update =
  | { thread: string | null; exchanges: Exchange[]; kept: string[] }
  | { exchange: Exchange }
  | { append: string }
  | { last: string };

export interface Outgoing {
  text: string;
  /** The same for every try, so that a message that did arrive is not taken twice. */
  key: string;
  new_thread: boolean;
  files?: File[];
}

export const isOver = ({ status }: Exchange): boolean => ["done", "failed", "stopped"].includes(status);
