import { type FormEvent, useEffect, useRef, useState } from "react";
import { type Mapping, mapping } from "../document/value";
import type { Proposal } from "./state";

interface Props {
  models: string[];
  /** What went wrong, for a fix. */
  source: string;
  isNew: boolean;
  last: Proposal | null;
  onAsk: (body: Mapping) => void;
}

export function Asking({ models, source, isNew, last, onAsk }: Props) {
  const [words, setWords] = useState(last?.source === source ? last.words : "");
  const [model, setModel] = useState(last?.model ?? models[0] ?? "");
  const [outside, setOutside] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  const submit = (event: FormEvent) => {
    event.preventDefault();
    onAsk(mapping({ words, model, source, outside_tools: outside }));
  };
  return (
    <form className="stack" onSubmit={submit}>
      {source && (
        <p>
          The model is shown the team and some of what failed. Its fix and the draft are then both run, three times, on
          up to 30 cases that it was not shown.
        </p>
      )}
      <div className="field">
        <label htmlFor="proposal-words">
          {source ? "Anything to add" : isNew ? "What should the team do?" : "What should change?"}
        </label>
        <textarea
          id="proposal-words"
          ref={box}
          rows={source ? 3 : 7}
          dir="auto"
          required={!source}
          value={words}
          onChange={({ target }) => setWords(target.value)}
        />
      </div>
      <div className="field">
        <label htmlFor="proposal-model">The model that writes it</label>
        <input
          id="proposal-model"
          list="proposal-models"
          placeholder="connection/model"
          required
          value={model}
          onChange={({ target }) => setModel(target.value)}
        />
        <datalist id="proposal-models">
          {models.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        {models.length === 0 && (
          <span className="help">
            This needs a language model. <a href="/models/">Connect one</a>.
          </span>
        )}
      </div>
      {!source && (
        <div className="field check">
          <label>
            <input type="checkbox" checked={outside} onChange={({ target }) => setOutside(target.checked)} />
            It may add tools that reach outside, such as a web API
          </label>
        </div>
      )}
      <div className="form-actions">
        <button type="submit" className="button primary">
          {source ? "Suggest a fix" : "Write it"}
        </button>
        <span className="help">Nothing changes until you accept it.</span>
      </div>
    </form>
  );
}
