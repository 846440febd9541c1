import { useEffect, useState } from "react";
import { Dialog } from "../../site/Dialog";
import { mapping } from "../document/value";
import { Message } from "../fields/Problems";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { editor } from "../state/editor";

interface Shown {
  system: string;
  user: string;
  offers: { name: string; description: string; parameters: string }[];
  settings: string;
  tokens: number;
  notes: string[];
}

function Parts({ system, user, offers, settings, tokens, notes }: Shown) {
  return (
    <>
      <p className="muted">
        Its first call, about {tokens.toLocaleString()} tokens. Later in a run, the turns that led to it follow the
        task. {notes.join(" ")}
      </p>
      <h3>System message</h3>
      <pre dir="auto">{system}</pre>
      <h3>User message</h3>
      <pre dir="auto">{user}</pre>
      <h3>What it may call ({offers.length})</h3>
      {offers.map(({ name, description, parameters }) => (
        <details key={name} className="offer">
          <summary>
            <code>{name}</code> <bdi>{description}</bdi>
          </summary>
          <pre>{parameters}</pre>
        </details>
      ))}
      <h3>Settings</h3>
      <pre>{settings}</pre>
    </>
  );
}

function Fetched({ path }: { path: string }) {
  const [result, setResult] = useState<Shown | string>();
  useEffect(() => {
    const body = mapping({ document: editor.get().draft, node: path, task: page.sample.task });
    ask<Shown>(`${page.url}preview/`, body).then(setResult, (error) => setResult(messageOf(error)));
  }, [path]);
  if (result === undefined) return <p className="muted">Putting it together…</p>;
  return typeof result === "string" ? (
    <p className="notice danger">
      <Message text={result} />
    </p>
  ) : (
    <Parts {...result} />
  );
}

export function PreviewLink({ path }: { path: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className="link-button" onClick={() => setOpen(true)}>
        See what the model gets
      </button>
      {isOpen && (
        <Dialog
          title={
            <>
              What <bdi>{path}</bdi> gets
            </>
          }
          className="large"
          onClose={() => setOpen(false)}
        >
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
          <div className="stack preview" tabIndex={0}>
            <Fetched path={path} />
          </div>
        </Dialog>
      )}
    </>
  );
}
