// What runs/inspector/page.py knows when the page is made. All that changes comes over the socket.
import type { Status } from "./rows";

export interface Shape {
  path: string;
  kind: "agent" | "team" | "tool" | "human" | "reply" | "end";
  colour: number;
  entry: boolean;
  guard: boolean;
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface AllowedEdge {
  from: string;
  to: string;
  kind: "handoff" | "delegate" | "flow";
  when: string;
}

export interface Limits {
  handoffs: number | null;
  turns: number;
  seconds: number;
  turnSeconds: number;
  calls: number;
  tokens: number | null;
  cost: number | null;
  window: number;
  distinct: number;
}

/** Another run of the same thread. */
export interface Exchange {
  url: string;
  task: string;
  html: string;
  status: Status;
  message: string;
  path: string[];
}

/** The part of the page that changes when an observed run is read again. */
export interface AsRead {
  title: string;
  task: string;
  shapes: Shape[];
  edges: AllowedEdge[];
}

export interface Page extends AsRead {
  id: string;
  thread: string;
  /** It is the trace of a program that runs elsewhere. */
  observed: boolean;
  inputs: Record<string, string>;
  model: string | null;
  /** Null where the team is gone, or is not the viewer's. */
  teamUrl: string | null;
  /** Of the team's draft. A fork on the draft is refused if a colleague has changed it since. */
  revision: number;
  /** It is the viewer's own run, and not the team's. */
  mayAct: boolean;
  mayAnswer: boolean;
  /** Who answers in the viewer's place, by a question's approvers joined with commas. */
  othersAnswer: Record<string, string>;
  /** By tool, what was approved in the thread's earlier runs. */
  approvedEarlier: Record<string, string>;
  /** The guest's messages that wait for this run to end. */
  writtenSince: string[];
  mayEdit: boolean;
  mayFork: boolean;
  /** A large open swarm allows too many edges to draw. */
  untakenLeftOut: boolean;
  /** By the path of each team; "" is the outer one. */
  limits: Record<string, Limits>;
  earlier: Exchange[];
  later: Exchange[];
}
