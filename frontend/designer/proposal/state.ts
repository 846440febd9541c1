// What runs/proposals/views.py says of a proposal, kept up to date while the model writes and its eval runs.
import { useCallback, useEffect, useState } from "react";
import type { Mapping } from "../document/value";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { saveNow } from "../state/saving";

export interface Change {
  where: string[];
  verb: "added" | "removed" | "changed" | "moved";
  pieces: { mark: "same" | "del" | "ins"; text: string }[];
}

export interface Difference {
  revision: number;
  /** JSON text, as is `after`. */
  before: string;
  after: string;
  changes: Change[];
  problems: { severity: "error" | "warning"; message: string }[];
  outside: string[];
}

export interface FixEval {
  url: string;
  ended: boolean;
  problem: string;
  dryRun: boolean;
  done: number;
  planned: number;
  before: string;
  after: string;
  comparison: "better" | "worse" | "too_few" | null;
}

export interface Proposal {
  id: string;
  status: "writing" | "ready" | "failed";
  model: string;
  words: string;
  source: string;
  attempts: number;
  mostAttempts: number;
  cost: number | null;
  problems: string[];
  note: string;
  difference: Difference | null;
  eval: FixEval | null;
}

interface Answer {
  models: string[];
  proposal: Proposal | null;
}

export const PROPOSAL_URL = `${page.url}proposal/`;
const POLL_MS = 1000;

export function useProposal() {
  const [answer, setAnswer] = useState<Answer>();
  const [problem, setProblem] = useState("");

  /** With a body, it asks for a new proposal. */
  const load = useCallback(async (body?: Mapping): Promise<boolean> => {
    try {
      if (!(await saveNow())) throw new Error("The draft is not saved yet. Close this, and see why.");
      setAnswer(await ask<Answer>(PROPOSAL_URL, body));
      setProblem("");
      return true;
    } catch (error) {
      setProblem(messageOf(error));
      return false;
    }
  }, []);

  useEffect(() => void load(), [load]);
  const isBusy = answer?.proposal?.status === "writing" || answer?.proposal?.eval?.ended === false;
  useEffect(() => {
    if (!isBusy) return;
    let timer: number;
    let wanted = true;
    const poll = () => {
      if (wanted) timer = window.setTimeout(() => load().then(poll), POLL_MS);
    };
    poll();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [isBusy, load]);

  return { answer, problem, setProblem, load };
}
