// A new run that keeps what came before a turn's end, and changes one thing.
import { type FormEvent, type ReactNode, useState } from "react";
import { Dialog } from "../../site/Dialog";
import { levelOf } from "../format";
import { Problem } from "../Problem";
import type { Page } from "../page";
import { startAndOpen, useAction, useFetched } from "../state/requests";
import type { Turn } from "../state/scene";
import { type Fact, MemoryEditor, memoryOf } from "./MemoryEditor";

/** A text of the turn that a fork may replace, with the field of the change that does it. */
interface Editable {
  label: string;
  field: "text" | "message" | "result";
  call: string | null;
  text: string;
}

interface Choices {
  texts: Editable[];
  models: string[];
  sameThread: boolean;
  /** The tools that are not repeatable and already ran: after the turn, and from its start. */
  ranAfter: string[];
  ranFrom: string[];
}

interface Props {
  page: Page;
  /** Null continues a run from where it was stopped. */
  turn: Turn | null;
  memory: Fact[];
  onClose: () => void;
}

type Kind = "next" | "message" | "result" | "memory" | "draft" | "model" | "none";

export function Fork(props: Props) {
  const { page, turn, onClose } = props;
  const { data, error } = useFetched<Choices>(`/runs/${page.id}/fork/?turn=${turn?.number ?? ""}`);
  const title = turn ? `Fork at turn ${turn.number}, ${turn.node}` : "Continue with changes";
  return (
    <Dialog className="fork" title={title} onClose={onClose}>
      <p className="muted">
        A new run{data && (data.sameThread ? ", in this thread," : ", in a new thread,")} keeps all that came before,
        with no model call or tool repeated for it. This run stays as it is.
      </p>
      {data ? <Form {...props} choices={data} /> : <Problem error={error} />}
    </Dialog>
  );
}

function Form({ page, turn, memory, choices, onClose }: Props & { choices: Choices }) {
  const peers = page.shapes
    .flatMap(({ path, kind, guard }) => (kind === "end" || guard ? [] : path))
    .filter((path) => turn && levelOf(path) === levelOf(turn.node));
  const [kind, setKind] = useState<Kind>(turn ? "next" : page.mayEdit ? "draft" : "model");
  const [next, setNext] = useState(peers.find((path) => path !== turn?.node) ?? peers[0]);
  const [texts, setTexts] = useState(choices.texts);
  const [picked, pick] = useState(0);
  const [facts, setFacts] = useState(memory);
  const [model, setModel] = useState("");
  const [redo, setRedo] = useState(false);
  const { busy, error, act } = useAction();

  const textsFor = (of: Kind) => texts.filter(({ field }) => (field === "result") === (of === "result"));
  const edited = textsFor(kind)[picked];
  const mayRedo = turn !== null && kind !== "next" && kind !== "message" && kind !== "result";
  const ran = (mayRedo && redo) || kind === "result" ? choices.ranFrom : choices.ranAfter;
  const edit = edited ? { [edited.field]: edited.text, call: edited.call } : {};
  const changes: Record<Kind, object> = {
    next: { next },
    message: edit,
    result: edit,
    memory: { memory: memoryOf(facts) },
    draft: { draft: true },
    model: { model },
    none: {},
  };
  const submit = (event: FormEvent) => {
    event.preventDefault();
    const wanted = { turn: turn?.number, redo: mayRedo && redo, revision: page.revision, ...changes[kind] };
    act(() => startAndOpen(`/runs/${page.id}/fork/`, wanted));
  };

  const offered: [Kind, string, boolean][] = [
    ["next", "Who goes next", turn !== null],
    ["message", "A message", textsFor("message").length > 0],
    ["result", "A tool result", textsFor("result").length > 0],
    ["memory", "The memory", true],
    ["draft", "The team", page.mayEdit],
    ["model", "The model", true],
    ["none", "Nothing", turn !== null],
  ];
  const editor = edited && (
    <>
      <select aria-label="Which" value={picked} onChange={({ target }) => pick(Number(target.value))}>
        {textsFor(kind).map(({ label, field, call }, index) => (
          <option key={`${field}:${call}`} value={index}>
            {label}
          </option>
        ))}
      </select>
      <textarea
        aria-label="New text"
        dir="auto"
        rows={8}
        value={edited.text}
        onChange={({ target }) => setTexts(texts.map((one) => (one === edited ? { ...one, text: target.value } : one)))}
      />
    </>
  );
  const controls: Record<Kind, ReactNode> = {
    next: (
      <select aria-label="Next node" value={next} onChange={({ target }) => setNext(target.value)}>
        {peers.map((path) => (
          <option key={path} value={path}>
            {path}
          </option>
        ))}
      </select>
    ),
    message: editor,
    result: editor,
    memory: <MemoryEditor facts={facts} onChange={setFacts} />,
    draft: (
      <p>
        The fork runs on today's draft, with its prompts, edges and limits.{" "}
        <a
          href={`${page.teamUrl}?${new URLSearchParams(turn ? { node: turn.node, field: "prompt" } : {})}`}
          target="_blank"
          rel="noopener"
        >
          Edit the draft
        </a>
      </p>
    ),
    model: (
      <>
        <input
          aria-label="Model"
          list="fork-models"
          placeholder="connection/model"
          required
          value={model}
          onChange={({ target }) => setModel(target.value)}
        />
        <datalist id="fork-models">
          {choices.models.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
      </>
    ),
    none: <p>The same team tries again from here. A model may well choose otherwise.</p>,
  };

  return (
    <form className="stack" onSubmit={submit}>
      <fieldset className="field">
        <legend>What to change</legend>
        <div className="row">
          {offered.map(
            ([value, label, possible]) =>
              possible && (
                <label key={value} className="option">
                  <input
                    type="radio"
                    name="change"
                    checked={kind === value}
                    onChange={() => {
                      setKind(value);
                      pick(0);
                    }}
                  />
                  {label}
                </label>
              ),
          )}
        </div>
      </fieldset>
      {controls[kind]}
      {mayRedo && (
        <div className="field check">
          <label>
            <input type="checkbox" checked={redo} onChange={({ target }) => setRedo(target.checked)} />
            Take turn {turn.number} again too
          </label>
          <span className="help">
            Tick this to try the change on this very turn, whose tools may then run again. Otherwise the fork begins
            after it.
          </span>
        </div>
      )}
      {ran.length > 0 && (
        <p className="notice warn">
          <span>
            <bdi>{ran.join(", ")}</bdi> already ran after this point, and may have taken effect. The new run will ask
            you before it repeats {ran.length > 1 ? "any of them" : "it"}.
          </span>
        </p>
      )}
      <Problem error={error} />
      <div className="form-actions">
        <button type="button" className="button quiet" onClick={onClose}>
          Cancel
        </button>
        <button type="submit" className="button primary" disabled={busy}>
          {turn ? "Start the fork" : "Continue"}
        </button>
      </div>
    </form>
  );
}
