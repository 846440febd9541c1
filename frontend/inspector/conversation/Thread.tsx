// The rest of the thread around a run, so that it reads as one chat.
import { type FormEvent, useState } from "react";
import { Problem } from "../Problem";
import type { Exchange, Page } from "../page";
import { startAndOpen, useAction } from "../state/requests";
import { Attach, FileList, type StoredFile } from "./Files";
import { Markup } from "./Markup";
import { MessageBox } from "./MessageBox";

export function Said({ text, inputs = {} }: { text: string; inputs?: Record<string, string> }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a long task scrolls
    <div className="said" dir="auto" tabIndex={0}>
      {text}
      {Object.entries(inputs).map(([name, value]) => (
        <small key={name}>
          <b>{name}</b> {value}
        </small>
      ))}
    </div>
  );
}

export function Exchanges({ exchanges }: { exchanges: Exchange[] }) {
  return exchanges.map(({ url, task, html, status, message, path }) => (
    <div key={url} className="exchange">
      <Said text={task} />
      <div className="turn">
        <header>
          <bdi className="muted truncate">{path.join(" › ")}</bdi>
          {status !== "completed" && <span className={`badge ${status}`}>{status}</span>}
          <a className="turn-actions" href={url}>
            Open this run
          </a>
        </header>
        <Markup html={html} />
        {status === "failed" && <p className="aside danger">{message}</p>}
      </div>
    </div>
  ));
}

export function Composer({ page, ended }: { page: Page; ended: boolean }) {
  const [task, setTask] = useState("");
  const [attached, setAttached] = useState<StoredFile[]>([]);
  const [isUploading, setUploading] = useState(false);
  const { busy, error, act } = useAction();
  const send = (event: FormEvent) => {
    event.preventDefault();
    const message = { task, files: attached.map(({ id }) => id), thread: page.thread, model: page.model };
    if (ended && !isUploading) act(() => startAndOpen(`${page.teamUrl}run/`, message));
  };
  return (
    <form className="composer stack" onSubmit={send}>
      <Problem error={error} />
      <FileList files={attached} onRemove={(id) => setAttached(attached.filter((file) => file.id !== id))} />
      <div className="send-row">
        <MessageBox
          label="Next message"
          placeholder={ended ? "Message the team" : "Message the team when this run ends…"}
          text={task}
          onChange={setTask}
        />
        <Attach onAdd={(file) => setAttached((files) => [...files, file])} onBusy={setUploading} />
        <button type="submit" className="button primary" disabled={!ended || busy || isUploading}>
          Send
        </button>
      </div>
    </form>
  );
}
