// A collection's page: sending the files that are dropped or chosen, one at a time.
import { Refusal, request } from "../site/request";

interface Upload {
  /** With the folders that it is in, so that two files called index.html stay two. */
  path: string;
  file: File;
}

/** Such as .git, .DS_Store and the lock files of Word. */
const isHidden = (name: string): boolean => /^(\.|~\$)/.test(name);

async function* uploadsIn(entry: FileSystemEntry): AsyncGenerator<Upload> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    yield { path: entry.fullPath.slice(1), file };
    return;
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (some.length === 0) return;
    for (const inner of some) if (!isHidden(inner.name)) yield* uploadsIn(inner);
  }
}

function takeFiles(zone: HTMLElement): void {
  const status = zone.querySelector("[role=status]") as HTMLElement;
  const refused = zone.querySelector("ul") as HTMLElement;
  const maxBytes = Number(zone.dataset.maxBytes);
  const waiting: Upload[] = [];
  let isSending = false;

  const refuse = (textContent: string) => refused.append(Object.assign(document.createElement("li"), { textContent }));

  async function send({ path, file }: Upload): Promise<void> {
    if (file.size > maxBytes) throw new Refusal(`It is larger than the limit of ${maxBytes / 1e6} MB.`);
    const form = new FormData();
    form.set("name", path);
    form.set("file", file);
    await request(zone.dataset.url as string, form);
  }

  async function add(uploads: Upload[]): Promise<void> {
    for (const upload of uploads) waiting.push(upload);
    if (isSending) return;
    isSending = true;
    refused.replaceChildren();
    let [tried, added] = [0, 0];
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      tried += 1;
      status.textContent = `Sending ${tried} of ${tried + waiting.length}. Keep this page open.`;
      try {
        await send(next);
        added += 1;
        document.body.dispatchEvent(new Event("uploaded"));
      } catch (error) {
        const { message } = error as Error;
        refuse(message.startsWith(`${next.path}:`) ? message : `${next.path}: ${message}`);
      }
    }
    isSending = false;
    status.textContent = `Sent ${added} of ${tried}.`;
  }

  zone.addEventListener("change", (event) => {
    const input = event.target as HTMLInputElement;
    const chosen = [...(input.files ?? [])].filter(
      (file) => !file.webkitRelativePath.split("/").slice(1).some(isHidden),
    );
    input.value = "";
    void add(chosen.map((file) => ({ path: file.webkitRelativePath || file.name, file })));
  });

  // The whole page takes them, since a browser opens a file that is dropped beside the zone.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", async (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()] as const);
    const uploads: Upload[] = [];
    const unread: string[] = [];
    for (const [entry, file] of dropped) {
      try {
        if (entry) for await (const upload of uploadsIn(entry)) uploads.push(upload);
        else if (file) uploads.push({ path: file.name, file });
      } catch {
        unread.push(`${entry?.name}: The browser could not read all of it.`);
      }
    }
    void add(uploads);
    unread.forEach(refuse);
  });
  addEventListener("beforeunload", (event) => {
    if (isSending) event.preventDefault();
  });
}

const zone = document.getElementById("drop");
if (zone) takeFiles(zone);
