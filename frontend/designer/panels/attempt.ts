// The run being tried, and the task for the next one.

import { Refusal } from "../../site/request";
import { inputsOf } from "../document/team";
import { type Mapping, mapping } from "../document/value";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { editor } from "../state/editor";
import { saveNow, saving } from "../state/saving";
import { createStore } from "../state/store";
import { NO_TRAIL, trail } from "../state/trail";

export interface Started {
  id: string;
  thread: string;
  dry_run: boolean;
}

interface Attempt {
  task: string;
  inputs: ReadonlyMap<string, string>;
  model: string;
  run?: Started;
  isStarting: boolean;
  refusal?: { message: string; url?: string };
}

export const attempt = createStore<Attempt>({
  task: page.sample.task,
  inputs: new Map(page.sample.inputs),
  model: "",
  isStarting: false,
});

/** An editor tries the draft; anyone else, the published version. */
export const inputsAsked = (draft: Mapping): [string, string][] =>
  page.canEdit ? inputsOf(draft) : (page.published?.inputs ?? []);

function request(thread?: string): Mapping {
  const { task, inputs, model } = attempt.get();
  const given = new Map(inputsAsked(editor.get().draft).map(([name]) => [name, inputs.get(name) ?? ""]));
  return mapping({ task, ...(thread ? { thread } : { inputs: given }), ...(model && { model }) });
}

/** With `thread`, the task is the next message of that conversation. */
export async function start(thread?: string): Promise<void> {
  if (attempt.get().isStarting) return;
  attempt.set({ isStarting: true, refusal: undefined });
  try {
    if (!(await saveNow())) throw new Error(`The draft is not saved, so it cannot run. ${saving.get().message}`);
    const run = await ask<Started>(`${page.url}run/`, request(thread));
    trail.set(NO_TRAIL);
    attempt.set({ run });
  } catch (error) {
    attempt.set({ refusal: { message: messageOf(error), url: error instanceof Refusal ? error.url : undefined } });
  }
  attempt.set({ isStarting: false });
}

export function clear(): void {
  attempt.set({ run: undefined, refusal: undefined });
  trail.set(NO_TRAIL);
}
