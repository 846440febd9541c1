// The run being tried, and the task for the next one.

import type { StoredFile } from "../../inspector/conversation/Files";
import { Refusal } from "../../site/request";
import { inputsOf } from "../document/team";
import { type Mapping, mapping } from "../document/value";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { editor } from "../state/editor";
import { revisionOf, saveNow, saving } from "../state/saving";
import { createStore } from "../state/store";
import { NO_TRAIL, trail } from "../state/trail";

export interface Started {
  id: string;
  thread: string;
  dry_run: boolean;
  attachments?: StoredFile[];
}

interface Attempt {
  task: string;
  inputs: ReadonlyMap<string, string>;
  files: readonly StoredFile[];
  isUploading: boolean;
  model: string;
  run?: Started;
  isStarting: boolean;
  refusal?: { message: string; url?: string };
}

type Remembered = Pick<Attempt, "task" | "model" | "run"> & { inputs: [string, string][] };

// The tab remembers it, so that a reload or a visit to another page comes back to a run that is waiting.
const KEY = `try-it ${page.user} ${page.url}`;
const remembered: Partial<Remembered> = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");

export const attempt = createStore<Attempt>({
  task: page.sample.task,
  files: [],
  isUploading: false,
  model: "",
  ...remembered,
  inputs: new Map(remembered.inputs ?? page.sample.inputs),
  isStarting: false,
});

attempt.subscribe(() => {
  const { task, inputs, model, run } = attempt.get();
  const brief = run && { id: run.id, thread: run.thread, dry_run: run.dry_run };
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ task, inputs: [...inputs], model, run: brief } satisfies Remembered));
  } catch {
    // A task too long for the storage can still be run.
  }
});

/** It names the team that was on show, since a colleague may have changed or published another by now. */
function request(shown: Mapping, thread?: string): Mapping {
  const { task, inputs, model, run } = attempt.get();
  // The thread has the files that it began with.
  const files = attempt.get().files.filter(({ id }) => !(thread && run?.attachments?.some((sent) => sent.id === id)));
  const given = new Map(inputsOf(shown).map(([name, { fallback }]) => [name, inputs.get(name) || (fallback ?? "")]));
  const team = page.canEdit
    ? mapping({ revision: revisionOf(shown), document: shown })
    : mapping({ version: page.published });
  return new Map([
    ...team,
    ...mapping(files.length > 0 ? { files: files.map(({ id }) => id) } : {}),
    ...mapping({ task, ...(thread ? { thread } : { inputs: given }), ...(model && { model }) }),
  ]);
}

/** With `thread`, the task is the next message of that conversation. */
export async function start(thread?: string): Promise<void> {
  if (attempt.get().isStarting || attempt.get().isUploading) return;
  attempt.set({ isStarting: true, refusal: undefined });
  const shown = editor.get().draft;
  try {
    if (!(await saveNow())) throw new Error(`The draft is not saved, so it cannot run. ${saving.get().message}`);
    const run = await ask<Started>(`${page.url}run/`, request(shown, thread));
    trail.set(NO_TRAIL);
    attempt.set(thread ? { run, files: [] } : { run });
  } catch (error) {
    attempt.set({ refusal: { message: messageOf(error), url: error instanceof Refusal ? error.url : undefined } });
  }
  attempt.set({ isStarting: false });
}

export function clear(): void {
  attempt.set({ run: undefined, refusal: undefined });
  trail.set(NO_TRAIL);
}
