// The draft saves itself. One save is on its way at a time, and each names the revision that it was made from.

import { Refusal } from "../../site/request";
import { asMapping, type Mapping, mapping, read } from "../document/value";
import { page, type StoredDraft } from "../page";
import { ask, messageOf } from "../server";
import { adopt, editor } from "./editor";
import { createStore } from "./store";

const QUIET_MS = 500;
const LONGEST_WAIT_MS = 4000;
const RETRY_MS = [1000, 2000, 4000, 8000];
const DRAFT_URL = `${page.url}draft/`;

interface Saving {
  status: "saved" | "saving" | "failed" | "conflict";
  message: string;
}

export const saving = createStore<Saving>({ status: "saved", message: "" });

let stored = { draft: editor.get().draft, revision: page.revision };
let timer: number | undefined;
let waitingSince: number | undefined;
let failures = 0;
let unanswered: Mapping | undefined;
let queue: Promise<unknown> = Promise.resolve();

const isSaved = (): boolean => saving.get().status === "saved";

function inTurn<Result>(step: () => Promise<Result>): Promise<Result> {
  const result = queue.then(step);
  queue = result.catch(() => {});
  return result;
}

function saveIn(delay: number): void {
  clearTimeout(timer);
  timer = window.setTimeout(saveNow, delay);
}

function noteStored(draft: Mapping, revision: number): void {
  stored = { draft, revision };
  failures = 0;
  saving.set({ status: editor.get().draft === draft ? "saved" : "saving", message: "" });
}

function noteFailure(error: unknown): void {
  const conflict = error instanceof Refusal && error.code === "conflict";
  saving.set({ status: conflict ? "conflict" : "failed", message: messageOf(error) });
  if (!conflict) saveIn(RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)] as number);
}

async function send(draft: Mapping): Promise<void> {
  unanswered = undefined;
  try {
    const { revision } = await ask<StoredDraft>(DRAFT_URL, mapping({ revision: stored.revision, document: draft }));
    noteStored(draft, revision);
  } catch (error) {
    if (error instanceof Refusal && error.code === "unreachable") unanswered = draft;
    noteFailure(error);
  }
}

async function saveOnce(): Promise<void> {
  // A save whose answer was lost may have been stored, and a newer one would then conflict with it.
  if (unanswered) await send(unanswered);
  if (!unanswered && !isSaved() && saving.get().status !== "conflict") await send(editor.get().draft);
}

/** Whether the draft, as it was at the call, is now on the server. */
export async function saveNow(): Promise<boolean> {
  clearTimeout(timer);
  waitingSince = undefined;
  await inTurn(saveOnce);
  return isSaved() || saving.get().status === "saving";
}

function show({ draft, revision }: StoredDraft): void {
  const theirs = asMapping(read(draft));
  stored = { draft: theirs, revision };
  adopt(theirs);
  noteStored(theirs, revision);
}

/** Ends a conflict. The server sets the other draft aside, so neither choice loses work. */
export function settle(keep: "mine" | "theirs"): Promise<void> {
  return inTurn(async () => {
    const { draft } = editor.get();
    try {
      const answer = await ask<StoredDraft>(`${DRAFT_URL}settle/`, mapping({ keep, document: draft }));
      if (keep === "mine") noteStored(draft, answer.revision);
      else show(answer);
    } catch (error) {
      saving.set({ message: messageOf(error) });
    }
  });
}

/** Coming back to a tab with nothing unsaved shows what was changed elsewhere meanwhile. */
async function catchUp(): Promise<void> {
  if (!isSaved()) return;
  const latest = await ask<StoredDraft>(DRAFT_URL).catch(() => undefined);
  if (latest && latest.revision > stored.revision && isSaved()) show(latest);
}

function noteChange(): void {
  if (isSaved()) saving.set({ status: "saving" });
  waitingSince ??= performance.now();
  saveIn(Math.min(QUIET_MS, waitingSince + LONGEST_WAIT_MS - performance.now()));
}

function saveBeforeFollowing(event: MouseEvent): void {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.target || event.ctrlKey || event.metaKey || saving.get().status !== "saving") return;
  event.preventDefault();
  void saveNow().then(() => location.assign(link.href));
}

export function keepSaved(): void {
  let seen = editor.get().draft;
  editor.subscribe(() => {
    const { draft } = editor.get();
    if (draft === seen) return;
    seen = draft;
    noteChange();
  });
  document.addEventListener("click", saveBeforeFollowing);
  document.addEventListener("visibilitychange", () => void (document.hidden ? saveNow() : inTurn(catchUp)));
  window.addEventListener("pageshow", ({ persisted }) => persisted && void inTurn(catchUp));
  window.addEventListener("online", () => void saveNow());
  window.addEventListener("beforeunload", (event) => {
    if (isSaved()) return;
    void saveNow();
    event.preventDefault();
  });
}
