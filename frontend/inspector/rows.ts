// Generated from runs/inspector/row_types.py by `npm run types:generate`. Do not edit.

export type GuardStage = "input" | "output";

export type Likeness = "clear" | "unsure" | "unlike";

export type MemoryScope = "thread" | "user";

export type Mode = "tools" | "schema" | "prompt" | "dry-run";

export type NoticeKind = "repair" | "invalid_call" | "ignored_handoff" | "refused" | "narrated_handoff" | "narrated_again" | "repeated_call" | "tools_withheld" | "early_handoff" | "empty_reply" | "must_hand_off" | "output_schema" | "history_trimmed" | "request_changed";

export type Reason = "answered" | "stop_phrase" | "blocked" | "cancelled" | "max_handoffs" | "max_iterations" | "execution_timeout" | "node_timeout" | "repetitive_handoff" | "max_model_calls" | "max_items" | "max_total_tokens" | "max_cost" | "model_error" | "context_overflow" | "tool_error" | "stalled" | "worker_lost" | "program_error" | "incomplete";

export type Via = "entry" | "handoff" | "delegate" | "flow" | "return" | "fork";

export type Status = "queued" | "running" | "waiting" | "completed" | "failed" | "cancelled";

export type TurnItem = MatchRow | QueuedRow | CallRow | ReplyRow | ToolRow | ResultRow | AskRow | NoticeRow | ForkedRow | ResumedRow;

export type Move = HandoffRow | DelegateRow | FlowRow | GuardRow | FailedRow | ReturnRow | ForkedRow | ResumedRow;

export type Row = StatusRow | CountsRow | TurnRow | ProgressRow | NodeRow | HopRow | MemoryRow | VariableRow | FanRow | FindingRow | IdleRow | AnswerRow | MatchRow | QueuedRow | CallRow | ReplyRow | ToolRow | ResultRow | AskRow | NoticeRow | ForkedRow | ResumedRow | HandoffRow | DelegateRow | FlowRow | GuardRow | FailedRow | ReturnRow;

export interface Ends {
  from: string;
  to: string;
}

export interface Since {
  from: number;
}

/** What the projection adds to every row: the event that made it true, and its time on the timeline. */
export interface Stamp {
  seq: number;
  t: number;
}

export interface BaseRow {
  id: string;
}

export interface InTurn {
  id: string;
  turn: number;
}

/** A count or a cost that the provider did not give is null. */
export interface UsageCounts {
  calls: number;
  input: number | null;
  output: number | null;
  cost: number | null;
  partial: boolean;
}

export interface StatusRow extends Stamp {
  id: string;
  kind: "run";
  status: Status;
  reason: Reason | null;
  message: string;
  capped: boolean;
  working: boolean;
  seconds: number;
  usage: UsageCounts;
}

/** What a team's limits count, in its latest call. */
export interface CountsRow extends Stamp {
  id: string;
  kind: "counts";
  level: string;
  handoffs: number;
  turns: number;
  tokens: number;
  cost: number;
  repetition: number;
}

export interface ItemOfFan {
  fan: number;
  index: number;
  text: string;
}

/** What never changes about a turn. A guard's number is negative. */
export interface TurnRow extends Stamp {
  id: string;
  kind: "turn";
  number: number;
  node: string;
  step: string;
  colour: number;
  via: Via;
  after: Array<number>;
  depth: number;
  beside: number | null;
  item: ItemOfFan | null;
}

export interface ProgressRow extends Stamp {
  id: string;
  kind: "progress";
  number: number;
  outcome: string | null;
  seconds: number;
  usage: UsageCounts;
}

export interface NodeRow extends Stamp {
  id: string;
  kind: "node";
  node: string;
  turns: number;
  seconds: number;
  usage: UsageCounts;
}

/** An edge taken, with the turn that it began, if it began one. */
export interface HopRow extends Stamp {
  id: string;
  from: string;
  to: string;
  kind: "hop";
  via: Via;
  turn: number | null;
}

/** A value of null was forgotten. */
export interface MemoryRow extends Stamp {
  id: string;
  kind: "memory";
  scope: MemoryScope;
  key: string;
  value: string | null;
}

/** A variable of the thread's state, as JSON. Within an item it is that item's own, until the fan ends. */
export interface VariableRow extends Stamp {
  id: string;
  kind: "variable";
  name: string;
  value: string;
  more: boolean;
  turn: number | null;
  item: ItemOfFan | null;
}

export interface FindingRow extends Stamp {
  id: string;
  kind: "finding";
  title: string;
  message: string;
  turns: Array<number>;
  node: string;
  field: string;
  fix: string;
}

export interface IdleRow extends Stamp {
  id: string;
  from: number;
  kind: "idle";
  seconds: number;
  why: "person" | "worker" | "fork";
}

export interface AnswerRow extends Stamp {
  id: string;
  kind: "answer";
  question: string;
  text: string;
  approve: boolean | null;
  changed: boolean;
  reason: string;
  by: string;
}

/** The message was compared with examples. The fields are those of the event. */
export interface MatchRow extends Stamp {
  id: string;
  turn: number;
  kind: "match";
  outcome: "handoff" | "stay" | "model";
  likeness: Likeness | null;
  route: string;
  nearest: string;
  withheld: Array<string>;
  problem: string;
}

export interface QueuedRow extends Stamp {
  id: string;
  turn: number;
  kind: "queued";
  model: string;
}

export interface CallRow extends Stamp {
  id: string;
  turn: number;
  kind: "call";
  model: string;
  mode: Mode;
}

export interface CallFailure {
  kind: "retry" | "adapt" | "overflow" | "fatal" | "stopped";
  error: string;
  retry: number | null;
  fallback: string;
}

export interface ReplyRow extends Stamp {
  id: string;
  turn: number;
  kind: "reply";
  call: number | null;
  html: string;
  reasoning: string;
  usage: UsageCounts;
  cutOff: boolean;
  failure: CallFailure | null;
}

export interface ToolRow extends Stamp {
  id: string;
  turn: number;
  kind: "tool";
  call: string;
  tool: string;
  brief: string;
  arguments: string;
}

export interface ResultRow extends Stamp {
  id: string;
  turn: number;
  kind: "result";
  call: string;
  tool: string;
  text: string;
  more: boolean;
  error: boolean;
}

export interface AskRow extends Stamp {
  id: string;
  turn: number;
  kind: "ask";
  question: string;
  wants: "question" | "human" | "approval" | "rerun";
  node: string;
  html: string;
  choices: Array<string>;
  approvers: Array<string>;
  tool: string;
  arguments: string;
  given: string;
  deadline: string;
}

export interface NoticeRow extends Stamp {
  id: string;
  turn: number;
  kind: "notice";
  about: NoticeKind;
  message: string;
  reminder: string;
}

export interface HandoffRow extends Stamp {
  id: string;
  turn: number;
  kind: "handoff";
  to: string;
  message: string;
  context: string;
}

export interface DelegateRow extends Stamp {
  id: string;
  turn: number;
  kind: "delegate";
  to: string;
  message: string;
}

export interface FlowRow extends Stamp {
  id: string;
  turn: number;
  kind: "flow";
  source: string;
  to: Array<string>;
  item: ItemOfFan | null;
}

/** A flow edge with `each`. Its items' turns follow. */
export interface FanRow extends Stamp {
  id: string;
  turn: number;
  kind: "fan";
  fan: number;
  source: string;
  to: string;
  count: number;
  atOnce: number;
  colour: number;
  item: ItemOfFan | null;
}

/** A guard's verdict. `turn` is the last one before it, or 0, and `guardTurn` is the guard's own. */
export interface GuardRow extends Stamp {
  id: string;
  turn: number;
  kind: "guard";
  node: string;
  stage: GuardStage;
  passed: boolean;
  reply: string;
  error: string;
  guardTurn: number | null;
}

/** The turn failed, and its `if: failed` edges are taken. */
export interface FailedRow extends Stamp {
  id: string;
  turn: number;
  kind: "failed";
  error: string;
}

export interface ReturnRow extends Stamp {
  id: string;
  turn: number;
  kind: "return";
  node: string;
  caller: string | null;
  reason: Reason;
  failure: string;
  item: ItemOfFan | null;
}

export interface ForkedRow extends Stamp {
  id: string;
  turn: number;
  kind: "forked";
  source: string;
  change: string;
}

export interface ResumedRow extends Stamp {
  id: string;
  turn: number;
  kind: "resumed";
}
