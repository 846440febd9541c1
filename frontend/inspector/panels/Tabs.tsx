// The tabs beside the conversation. Each shows the run as it stood at `seq`.
import { useState } from "react";
import { FileList, type StoredFile } from "../conversation/Files";
import { Markup } from "../conversation/Markup";
import { count, dollars, duration, known, number, pretty } from "../format";
import { Problem } from "../Problem";
import type { Page } from "../page";
import type { UsageCounts } from "../rows";
import { useFetched } from "../state/requests";
import type { Scene } from "../state/scene";

function Nothing({ title, children }: { title: string; children: React.ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

export function OutputTab({ page, seq }: { page: Page; seq: number }) {
  const url = `/runs/${page.id}/output/?at=${seq}`;
  const { data, error } = useFetched<{ html: string; text: string; files: StoredFile[] }>(url);
  if (!data) return <Problem error={error} />;
  if (!data.text && data.files.length === 0) {
    return <Nothing title="No output yet">It appears here once an agent has replied.</Nothing>;
  }
  return (
    <div className="stack">
      <div className="row end">
        <button type="button" className="button small" data-copy="#output-text">
          Copy
        </button>
        <a className="button small" href={`/runs/${page.id}/export.md`}>
          Download Markdown
        </a>
      </div>
      <Markup html={data.html} />
      <FileList files={data.files} />
      <div id="output-text" className="visually-hidden" aria-hidden="true">
        {data.text}
      </div>
    </div>
  );
}

export function MemoryTab({ page, scene }: { page: Page; scene: Scene }) {
  const facts = [...scene.memory.values()];
  if (facts.length === 0) {
    return (
      <Nothing title="Nothing remembered">
        An agent with the <code>remember</code> tool can keep facts for this thread, or for you with this team.
      </Nothing>
    );
  }
  return (
    <div className="stack">
      <table className="table">
        <thead>
          <tr>
            <th>Key</th>
            <th>Value</th>
            <th>Kept for</th>
          </tr>
        </thead>
        <tbody>
          {facts.map(({ id, key, value, scope }) => (
            <tr key={id}>
              <td dir="auto">{key}</td>
              <td dir="auto">{value}</td>
              <td>{scope === "thread" ? "this thread" : "this user"}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {page.mayAct && <a href="/memory/">See or delete what is remembered now</a>}
    </div>
  );
}

function Spent({ turns, seconds, usage }: { turns: number; seconds: number; usage: UsageCounts }) {
  const cells = usage.calls ? [known(usage.input), known(usage.output), dollars(usage.cost)] : ["–", "–", "–"];
  const [input, output, cost] = cells;
  return Object.entries({ turns, seconds: duration(seconds), calls: usage.calls, input, output, cost }).map(
    ([name, cell]) => (
      <td key={name} className="number">
        {cell}
      </td>
    ),
  );
}

export function UsageTab({ page, scene }: { page: Page; scene: Scene }) {
  if (!scene.run) return null;
  const colourOf = (node: string) => page.shapes.find((shape) => shape.path === node)?.colour ?? 0;
  return (
    <table className="table usage">
      <thead>
        <tr>
          <th>Node</th>
          {["Turns", "Time", "Calls", "Tokens in", "Tokens out", "Cost"].map((name) => (
            <th key={name} className="number">
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {[...scene.nodes.values()].map((row) => (
          <tr key={row.id} className={`agent-${colourOf(row.node)}`}>
            <td>
              <span className="dot" /> <bdi>{row.node}</bdi>
            </td>
            <Spent {...row} />
          </tr>
        ))}
        <tr className="total">
          <td>Run</td>
          <Spent turns={scene.turns.length} seconds={scene.run.seconds} usage={scene.run.usage} />
        </tr>
      </tbody>
    </table>
  );
}

interface Listed {
  seq: number;
  type: string;
  at: string;
  about: string;
}

/** The log, newest first, a page at a time. */
export function EventsTab({ page, seq }: { page: Page; seq: number }) {
  const [older, setOlder] = useState<number | null>(null);
  const upTo = Math.min(older ?? seq, seq);
  const { data, error } = useFetched<{ events: Listed[] }>(`/runs/${page.id}/events/?at=${upTo}`);
  if (!data) return <Problem error={error} />;
  const oldest = data.events.at(-1)?.seq ?? 1;
  return (
    <div className="events">
      <div className="row">
        <span className="muted small">
          {number(oldest)} to {number(upTo)} of {count(seq, "event")}, newest first
        </span>
        <span className="spacer" />
        <button type="button" className="button small" disabled={upTo === seq} onClick={() => setOlder(null)}>
          Newest
        </button>
        <button type="button" className="button small" disabled={oldest === 1} onClick={() => setOlder(oldest - 1)}>
          Older
        </button>
      </div>
      {data.events.map((event) => (
        <EventLine key={event.seq} run={page.id} event={event} />
      ))}
    </div>
  );
}

function EventLine({ run, event: { seq, type, at, about } }: { run: string; event: Listed }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span className="number">{seq}</span>
        <b>{type}</b>
        <bdi className="truncate">{about}</bdi>
        <span>{new Date(at).toLocaleTimeString()}</span>
      </summary>
      {open && <WholeEvent url={`/runs/${run}/events/${seq}/`} />}
    </details>
  );
}

function WholeEvent({ url }: { url: string }) {
  const { data, error } = useFetched(url);
  return data ? <pre>{pretty(data)}</pre> : <Problem error={error} />;
}
