import { lazy, Suspense, type SyntheticEvent, useState } from "react";
import { Attach, FileList } from "../../inspector/conversation/Files";
import { MessageBox } from "../../inspector/conversation/MessageBox";
import { hasEnded } from "../../inspector/state/ended";
import { isOpen, type Scene } from "../../inspector/state/scene";
import { inputsOf } from "../document/team";
import { Message } from "../fields/Problems";
import { page } from "../page";
import { editor } from "../state/editor";
import { setup } from "../state/studio";
import { type Trail, trail } from "../state/trail";
import { attempt, clear, start } from "./attempt";

const MOST_NUMBERS = 3;

function Unloaded({ runId }: { runId: string }) {
  return (
    <p className="notice danger" role="alert">
      The run has started, but it cannot be shown here. <a href={`/runs/${runId}/`}>Open it in the inspector</a>.
    </p>
  );
}

// The conversation and its Markdown are fetched with the first run. A failure to fetch them must not take the page down.
const TryRun = lazy(async () => ({
  default: await import("../../inspector/TryRun").then(
    (loaded) => loaded.TryRun,
    () => Unloaded,
  ),
}));

/** A nested team is lit while any of its members is. */
const withTeams = (path: string): string[] =>
  path.split("/").map((_, depth, names) => names.slice(0, depth + 1).join("/"));

function trailOf({ turns, guards, hops, run }: Scene): Trail {
  const numbers = new Map<string, number[]>();
  for (const { node, number } of turns) numbers.set(node, [...(numbers.get(node) ?? []), number]);
  const caption = (all: number[]) => (all.length > MOST_NUMBERS ? `${all.length} turns` : all.join(" · "));
  return {
    active: new Set(
      hasEnded(run?.status) ? [] : [...turns, ...guards].filter(isOpen).flatMap(({ node }) => withTeams(node)),
    ),
    turns: new Map([
      ...guards.flatMap(({ node, verdict }) =>
        verdict ? [[node, verdict.passed ? "passed" : "blocked"] as const] : [],
      ),
      ...[...numbers].map(([node, all]) => [node, caption(all)] as const),
    ]),
    moves: hops.map(({ from, to, via }) => ({ from, to, kind: via })),
  };
}

function Inputs() {
  const asked = inputsOf(editor.use(({ draft }) => draft));
  const inputs = attempt.use((state) => state.inputs);
  return asked.map(([name, { ask, fallback }]) => (
    <label key={name} className="asked">
      <bdi>{name}</bdi>
      <input
        required={fallback === undefined}
        title={ask}
        dir="auto"
        placeholder={fallback || ask}
        value={inputs.get(name) ?? ""}
        onChange={({ target }) => attempt.set({ inputs: new Map(inputs).set(name, target.value) })}
      />
    </label>
  ));
}

function Composer({ thread }: { thread?: string }) {
  const models = setup.use((state) => state.models);
  const { task, files, model, isStarting, isUploading } = attempt.use((state) => state);
  const submit = (event: SyntheticEvent) => {
    event.preventDefault();
    void start();
  };
  return (
    <form className="composer" aria-label="Try the team" onSubmit={submit}>
      <MessageBox
        label="Task"
        placeholder="Give the team a task, and press Enter"
        text={task}
        onChange={(text) => attempt.set({ task: text })}
      />
      <Inputs />
      <FileList files={files} onRemove={(id) => attempt.set({ files: files.filter((file) => file.id !== id) })} />
      <Attach
        onAdd={(file) => attempt.set({ files: [...attempt.get().files, file] })}
        onBusy={(busy) => attempt.set({ isUploading: busy })}
      />
      <select
        aria-label="Model for this run"
        value={model}
        onChange={({ target }) => attempt.set({ model: target.value })}
      >
        <option value="">Its own models</option>
        {models.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {thread && (
        <button
          type="button"
          className="button"
          disabled={!task.trim()}
          title="Send it as the next message of this thread"
          onClick={() => start(thread)}
        >
          Reply
        </button>
      )}
      <button type="submit" className="button primary" aria-disabled={isStarting || isUploading}>
        {thread ? "Start afresh" : "Start"}
      </button>
    </form>
  );
}

function Refused() {
  const refusal = attempt.use((state) => state.refusal);
  if (!refusal) return null;
  return (
    <p className="notice danger" role="alert">
      <Message text={refusal.message} />{" "}
      {refusal.url && (
        <a href={refusal.url} target="_blank" rel="noopener">
          Open that page, then start again
        </a>
      )}
    </p>
  );
}

export function TryIt() {
  const run = attempt.use((state) => state.run);
  const [ended, setEnded] = useState<string>();
  const follow = (scene: Scene) => {
    trail.set(trailOf(scene));
    setEnded(hasEnded(scene.run?.status) ? run?.id : undefined);
  };
  const runs = page.canEdit ? "the draft as it is now" : `the published version, v${page.published}`;
  if (!page.canEdit && !page.published)
    return <p className="muted">This team has no published version for you to run yet.</p>;
  return (
    <>
      <Composer thread={run && ended === run.id ? run.thread : undefined} />
      <Refused />
      {run ? (
        <Suspense>
          <TryRun key={run.id} runId={run.id} onScene={follow} />
        </Suspense>
      ) : (
        <p className="muted">This runs {runs}. The canvas lights up each agent and edge as the run gets there.</p>
      )}
    </>
  );
}

/** In the dock's head, where it stays in sight for as long as the run lights the canvas. */
export function RunNote() {
  const run = attempt.use((state) => state.run);
  if (!run) return null;
  return (
    <span className="links">
      {run.dry_run && (
        <span className="help">
          <span className="badge warn">Dry run</span> No language model was asked: it only walks the edges.{" "}
          <a href="/models/">Choose a model</a>
        </span>
      )}
      <button type="button" className="link-button" onClick={clear}>
        Clear
      </button>
    </span>
  );
}
