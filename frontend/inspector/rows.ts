// The rows that runs/inspector/projection.py sends. Each holds from its seq until the next row with its id.

export type Status = "queued" | "running" | "waiting" | "completed" | "failed" | "cancelled";
export type Mode = "tools" | "schema" | "prompt" | "dry-run";
export type Via = "entry" | "handoff" | "delegate" | "flow" | "return" | "fork";
export type MemoryScope = "thread" | "user";
export type Json = Record<string, unknown>;

/** A count or a cost that the provider did not give is null. */
export interface Usage {
  calls: number;
  input: number | null;
  output: number | null;
  cost: number | null;
}

type Stamped<Kind extends string, Fields> = { kind: Kind; id: string; seq: number; t: number } & Fields;
type InTurn<Kind extends string, Fields> = Stamped<Kind, { turn: number } & Fields>;

export type RunRow = Stamped<
  "run",
  { status: Status; reason: string | null; message: string; working: boolean; seconds: number; usage: Usage }
>;
export type CountsRow = Stamped<
  "counts",
  { level: string; handoffs: number; turns: number; tokens: number; cost: number; repetition: number }
>;
export type TurnRow = Stamped<
  "turn",
  {
    number: number;
    node: string;
    step: "agent" | "tool" | "human";
    colour: number;
    via: Via;
    after: number[];
    depth: number;
    beside: number | null;
  }
>;
export type ProgressRow = Stamped<
  "progress",
  {
    number: number;
    outcome: "reply" | "handoff" | "delegated" | "failed" | "stopped" | null;
    seconds: number;
    usage: Usage;
  }
>;
export type NodeRow = Stamped<"node", { node: string; turns: number; seconds: number; usage: Usage }>;
/** An edge taken, with the turn that it began, if it began one. */
export type HopRow = Stamped<"hop", { via: Exclude<Via, "entry">; from: string; to: string; turn: number | null }>;
export type MemoryRow = Stamped<"memory", { scope: MemoryScope; key: string; value: string | null }>;
export type FindingRow = Stamped<
  "finding",
  { title: string; message: string; turns: number[]; node: string; field: string; fix: string }
>;
export type IdleRow = Stamped<"idle", { from: number; seconds: number; why: "person" | "worker" | "fork" }>;
export type AnswerRow = Stamped<
  "answer",
  { question: string; text: string; approve: boolean | null; changed: boolean; reason: string }
>;

export type CallRow = InTurn<"call", { model: string; mode: Mode }>;
export type ReplyRow = InTurn<
  "reply",
  {
    call: number | null;
    html: string;
    reasoning: string;
    usage: Usage;
    cutOff?: true;
    failure?: { kind: "retry" | "adapt" | "overflow" | "fatal" | "stopped"; error: string; retry: number | null };
  }
>;
export type ToolRow = InTurn<"tool", { call: string; tool: string; brief: string; arguments: string }>;
export type ResultRow = InTurn<"result", { call: string; tool: string; text: string; more: boolean; error: boolean }>;
export type AskRow = InTurn<
  "ask",
  {
    question: string;
    wants: "question" | "human" | "approval" | "rerun";
    node: string;
    html: string;
    choices: string[];
    tool: string;
    arguments: string;
  }
>;
export type NoticeRow = InTurn<"notice", { about: string; message: string; reminder: string }>;

/** What happens inside a turn. */
export type TurnItem =
  CallRow | ReplyRow | ToolRow | ResultRow | AskRow | NoticeRow | InTurn<"queued", { model: string }>;

/** What happens after a turn. */
export type Move =
  | InTurn<"handoff", { to: string; message: string; context: string }>
  | InTurn<"delegate", { to: string; message: string }>
  | InTurn<"flow", { source: string; to: string[] }>
  | InTurn<"return", { node: string; caller: string | null; reason: string; failure: string }>
  | InTurn<"forked", { source: string; change: string }>
  | InTurn<"resumed", object>;

export type Row =
  | RunRow
  | CountsRow
  | TurnRow
  | ProgressRow
  | NodeRow
  | HopRow
  | MemoryRow
  | FindingRow
  | IdleRow
  | AnswerRow
  | TurnItem
  | Move;

export const hasEnded = (status: Status | undefined): boolean =>
  status === "completed" || status === "failed" || status === "cancelled";
