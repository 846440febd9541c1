// Tools from an OpenAPI document: read it, pick operations, and give the key.
import { type SyntheticEvent, useState } from "react";
import { Dialog } from "../../site/Dialog";
import { levelPlace } from "../document/team";
import { asMapping, asText, freeName, type Mapping, mapping, read, setIn } from "../document/value";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { change, editor } from "../state/editor";
import { setup } from "../state/studio";
import { type Give, openApiDialog, toolNames } from "../state/tools";

/** `ApiSummary` in designer/openapi/operations.py. */
interface Api {
  title: string;
  address: string;
  keys: { secret: string; label: string; is_login: boolean; is_stored: boolean }[];
  operations: ApiOperation[];
}

interface ApiOperation {
  name: string;
  method: string;
  path: string;
  summary: string;
  /** JSON text. */
  tool: string;
  secrets: string[];
  problem: string;
}

const MAX_FILE_BYTES = 6_000_000;
const MOST_SHOWN = 200;

const close = () => openApiDialog.set({ isOpen: false, give: undefined });

/** Runs one request at a time, and keeps its error to show. */
function useAttempt() {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState("");
  const attempt = async (work: () => Promise<void>) => {
    if (isBusy) return;
    setBusy(true);
    setError("");
    await work().catch((failure) => setError(messageOf(failure)));
    setBusy(false);
  };
  const alert = error && (
    <p className="notice danger" role="alert">
      {error}
    </p>
  );
  return { isBusy, attempt, alert };
}

export function OpenApiDialog() {
  return openApiDialog.use(({ isOpen }) => isOpen) && <Steps />;
}

function Steps() {
  const [api, setApi] = useState<Api>();
  return (
    <Dialog title={<bdi>Tools from {api?.title || "an OpenAPI document"}</bdi>} className="openapi" onClose={close}>
      {api ? <Operations api={api} /> : <Source onRead={setApi} />}
    </Dialog>
  );
}

function Source({ onRead }: { onRead: (api: Api) => void }) {
  const { isBusy, attempt, alert } = useAttempt();
  const send = async (source: Mapping) => onRead(await ask<Api>(`${page.url}openapi/`, source));
  const byUrl = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    const url = String(new FormData(event.currentTarget).get("url"));
    attempt(() => send(mapping({ url })));
  };
  const byFile = ({ currentTarget: input }: SyntheticEvent<HTMLInputElement>) =>
    attempt(async () => {
      const file = input.files?.[0];
      if (!file) return;
      if (file.size > MAX_FILE_BYTES) throw new Error("A file can be at most 6 MB. Give a larger one by its URL.");
      const text = await file.text();
      input.value = "";
      await send(mapping({ text }));
    });
  return (
    <form className="stack scratch" onSubmit={byUrl}>
      <label className="field">
        The document’s URL
        <input name="url" type="url" required placeholder="https://api.example.com/openapi.json" />
      </label>
      <label className="field">
        Or a file, as JSON or YAML
        <input type="file" accept=".json,.yaml,.yml" onChange={byFile} />
      </label>
      {alert}
      <div className="form-actions">
        <button type="submit" className="button primary">
          {isBusy ? "Reading…" : "Read it"}
        </button>
      </div>
    </form>
  );
}

function addTools(operations: ApiOperation[], address: string, give?: Give): void {
  let { draft, level } = editor.get();
  for (const operation of operations) {
    const tool = asMapping(read(operation.tool));
    const url = asText(tool.get("url"));
    const name = freeName(operation.name, toolNames(draft, level));
    const placed = new Map(tool).set("url", url.startsWith("/") ? address + url : url);
    draft = setIn(draft, [...levelPlace(level), "tools", name], placed);
    draft = give?.(draft, name) ?? draft;
  }
  change(draft);
}

function Operations({ api }: { api: Api }) {
  const { isBusy, attempt, alert } = useAttempt();
  const [filter, setFilter] = useState("");
  const [picked, setPicked] = useState<ApiOperation[]>([]);
  const words = filter.toLowerCase().split(/\s+/);
  const matching = api.operations.filter(({ name, method, path, summary }) =>
    words.every((word) => `${name} ${method} ${path} ${summary}`.toLowerCase().includes(word)),
  );
  const keys = api.keys.filter(({ secret }) => picked.some(({ secrets }) => secrets.includes(secret)));
  const toggle = (one: ApiOperation) =>
    setPicked(picked.includes(one) ? picked.filter((other) => other !== one) : [...picked, one]);
  const submit = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const address = String(form.get("address")).trim().replace(/\/+$/, "");
    attempt(async () => {
      for (const { secret, is_login } of keys) {
        const value = String(form.get(`key ${secret}`));
        if (!value) continue;
        await ask(`${page.url}openapi/key/`, mapping({ secret, address, value, is_login }));
        setup.set({ secrets: [...new Set([...setup.get().secrets, secret])] });
      }
      addTools(picked, address, openApiDialog.get().give);
      close();
    });
  };
  return (
    <form className="stack scratch" onSubmit={submit}>
      <input
        type="search"
        aria-label="Filter the operations"
        placeholder={`Filter ${api.operations.length.toLocaleString()} operations…`}
        // biome-ignore lint/a11y/noAutofocus: the control that had the focus has just gone
        autoFocus
        value={filter}
        onChange={({ target }) => setFilter(target.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
      <fieldset className="operations" aria-label="Operations">
        {matching.slice(0, MOST_SHOWN).map((one) => (
          <label key={`${one.method} ${one.path}`}>
            <input
              type="checkbox"
              disabled={!!one.problem}
              checked={picked.includes(one)}
              onChange={() => toggle(one)}
            />
            <span className="mono">
              <b>{one.method}</b> <bdi>{one.path}</bdi>
            </span>
            <span className="muted" dir="auto">
              {one.problem || one.summary}
            </span>
          </label>
        ))}
        {matching.length === 0 && <p className="muted">No operation matches.</p>}
        {matching.length > MOST_SHOWN && (
          <p className="muted">{(matching.length - MOST_SHOWN).toLocaleString()} more. Filter to find them.</p>
        )}
      </fieldset>
      <label className="field">
        The API’s address
        <input
          name="address"
          type="url"
          required
          pattern="https?://[^\{\}?#@]+"
          title="An http or https address, without a query."
          defaultValue={api.address}
          placeholder="https://api.example.com/v1"
        />
      </label>
      {keys.map(({ secret, label, is_stored }) => (
        <label key={secret} className="field">
          {label}
          <input name={`key ${secret}`} type="password" autoComplete="new-password" />
          <span className="help">
            Kept as your secret <code>{secret}</code>, and sent only to that address’s host. Leave it empty to{" "}
            {is_stored ? "use the one that you have" : "add it later under Secrets"}.
          </span>
        </label>
      ))}
      {alert}
      <div className="form-actions">
        <button type="submit" className="button primary" disabled={picked.length === 0}>
          {isBusy ? "Adding…" : `Add ${picked.length || ""} tool${picked.length === 1 ? "" : "s"}`}
        </button>
      </div>
    </form>
  );
}
