// A message's files: attaching them, and listing them to download.
import { type ChangeEvent, useRef, useState } from "react";
import { type Refusal, request } from "../../site/request";
import { toast } from "../../site/toast";
import { useFetched } from "../state/requests";

export interface StoredFile {
  id: string;
  name: string;
  size: number;
}

const MAX_BYTES = 25_000_000;

const sizeOf = (bytes: number): string =>
  bytes < 1_000_000 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1_000_000).toFixed(1)} MB`;

export function FileList({ files, onRemove }: { files: readonly StoredFile[]; onRemove?: (id: string) => void }) {
  if (files.length === 0) return null;
  return (
    <ul className="file-list" aria-label="Files">
      {files.map(({ id, name, size }) => (
        <li key={id}>
          <a href={`/api/v1/files/${id}`} download>
            <bdi>{name}</bdi>
          </a>
          <span className="muted">{sizeOf(size)}</span>
          {onRemove && (
            <button type="button" className="link-button" aria-label={`Remove ${name}`} onClick={() => onRemove(id)}>
              ×
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

type FilesOfRun = Record<"attachments" | "files", StoredFile[]>;

/** What a run that has ended made. */
export function MadeFiles({ run }: { run: string }) {
  return <FileList files={useFetched<FilesOfRun>(`/api/v1/runs/${run}`).data?.files ?? []} />;
}

export async function attachmentIds(run: string): Promise<string[]> {
  return (await request<FilesOfRun>(`/api/v1/runs/${run}`)).attachments.map(({ id }) => id);
}

async function upload(file: File): Promise<StoredFile> {
  // The server hangs up on a larger one, which a browser reports as a lost connection.
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than the limit of 25 MB.`);
  const form = new FormData();
  form.set("file", file);
  return request("/api/v1/files", form);
}

/** `onBusy` lets the form hold its message back until every file has arrived. */
export function Attach({ onAdd, onBusy }: { onAdd: (file: StoredFile) => void; onBusy: (busy: boolean) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const [busy, setBusy] = useState(false);
  const add = async ({ target }: ChangeEvent<HTMLInputElement>) => {
    const chosen = [...(target.files ?? [])];
    target.value = "";
    setBusy(true);
    onBusy(true);
    for (const file of chosen) await upload(file).then(onAdd, (error: Refusal) => toast(error.message, "danger"));
    setBusy(false);
    onBusy(false);
  };
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={add} />
      <button type="button" className="button" disabled={busy} onClick={() => input.current?.click()}>
        {busy ? "Uploading…" : "Attach"}
      </button>
    </>
  );
}
