// The draft saves itself. One save is on its way at a time, and each names the revision that it was made from.
// If someone else has saved since, the server merges the two.

import { Refusal } from "../../site/request";
import { asMapping, type Mapping, mapping, read } from "../document/value";
import { page, type StoredDraft } from "../page";
import { ask, messageOf } from "../server";
import { noteColleague } from "./colleagues";
import { adopt, editor } from "./editor";
import { createStore } from "./store";
import { notePublication } from "./studio";

const QUIET_MS = 500;
const LONGEST_WAIT_MS = 4000;
const RETRY_MS = [1000, 2000, 4000, 8000];
const POLL_MS = 2000;
/** No stored draft has this revision, so a save that names it is merged. */
const BEHIND = 0;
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

const isConflict = (error: unknown): boolean => error instanceof Refusal && error.code === "conflict";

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
  const conflict = isConflict(error);
  saving.set({ status: conflict ? "conflict" : "failed", message: messageOf(error) });
  if (!conflict) saveIn(RETRY_MS[Math.min(failures++, RETRY_MS.length - 1)] as number);
}

/** False if the stored draft has moved on. */
async function store(draft: Mapping): Promise<boolean> {
  try {
    const saved = await ask<StoredDraft>(DRAFT_URL, mapping({ revision: stored.revision, document: draft }));
    notePublication(saved);
    noteStored(draft, saved.revision);
    return true;
  } catch (error) {
    if (isConflict(error)) return false;
    throw error;
  }
}

async function merge(draft: Mapping, keep: "mine" | "theirs" | null = null): Promise<void> {
  const merged = await ask<StoredDraft>(`${DRAFT_URL}settle/`, mapping({ base: stored.draft, document: draft, keep }));
  if (editor.get().draft === draft) return show(merged);
  // What was typed meanwhile was made from `draft`, and is merged in its turn.
  if (merged.by) noteColleague(merged.by, draft, asMapping(read(merged.draft)));
  noteStored(draft, BEHIND);
  saveIn(QUIET_MS);
}

async function send(draft: Mapping): Promise<void> {
  unanswered = undefined;
  try {
    if (stored.revision === BEHIND || !(await store(draft))) await merge(draft);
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

/** The revision that holds this draft, for an action that must not take any other. */
export const revisionOf = (draft: Mapping): number => (stored.draft === draft ? stored.revision : BEHIND);

function show(latest: StoredDraft): void {
  const { draft, revision, by } = latest;
  notePublication(latest);
  const before = editor.get().draft;
  adopt(asMapping(read(draft)));
  noteStored(editor.get().draft, revision);
  if (by) noteColleague(by, before, editor.get().draft);
  // The page's notice of overwritten work listens for this.
  document.body.dispatchEvent(new Event("draft-changed"));
}

/** Ends a conflict. The server sets the other draft aside, so neither choice loses work. */
export function settle(keep: "mine" | "theirs"): Promise<void> {
  return inTurn(() => merge(editor.get().draft, keep).catch((error) => saving.set({ message: messageOf(error) })));
}

/** Shows what was saved elsewhere, unless something here is unsaved: saving that brings it in. */
export async function catchUp(): Promise<void> {
  if (!isSaved()) return;
  // Asked out of turn, so that a slow answer holds up no save.
  const latest = await ask<StoredDraft | undefined>(`${DRAFT_URL}?after=${stored.revision}`);
  await inTurn(async () => latest && latest.revision > stored.revision && isSaved() && show(latest));
}

/** It rests while the tab is hidden, and after a refusal until the tab is next shown. */
function followColleagues(): void {
  let next: ReturnType<typeof setTimeout> | undefined;
  const poll = async () => {
    clearTimeout(next);
    if (document.hidden) return;
    const failure = await catchUp().catch((error: unknown) => error);
    if (failure instanceof Refusal && ["gone", "logged_out"].includes(failure.code)) return;
    clearTimeout(next);
    next = setTimeout(poll, POLL_MS);
  };
  document.addEventListener("visibilitychange", poll);
  next = setTimeout(poll, POLL_MS);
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
  document.addEventListener("visibilitychange", () => document.hidden && void saveNow());
  if (page.canEdit) followColleagues();
  window.addEventListener("online", () => void saveNow());
  window.addEventListener("beforeunload", (event) => {
    if (isSaved()) return;
    void saveNow();
    event.preventDefault();
  });
}
