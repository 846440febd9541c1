// The files that a guest has chosen for their next message, and those that the team made for them.
import { byId, element } from "./elements";
import { fetchFile, Refusal } from "./server";
import type { Exchange } from "./shapes";

const MOST_FILES = 20;
const MOST_BYTES = 25_000_000;

let chosen: File[] = [];

function draw(): void {
  const buttons = chosen.map((file) => {
    const onclick = () => {
      chosen = chosen.filter((other) => other !== file);
      draw();
      byId("message").focus();
    };
    return element("button", { type: "button", ariaLabel: `Remove ${file.name}`, onclick }, `${file.name} ×`);
  });
  byId("chosen").replaceChildren(...buttons);
}

export function putBack(files: File[]): void {
  chosen = [...files, ...chosen];
  draw();
}

export function takeChosen(): File[] {
  const taken = chosen.splice(0);
  draw();
  return taken;
}

export function offerAttaching(tell: (problem: string) => void): void {
  const picker = byId<HTMLInputElement>("picker");
  byId("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", async () => {
    const picked = Array.from(picker.files ?? []);
    picker.value = "";
    const all = [...chosen, ...picked];
    if (all.length > MOST_FILES || all.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES)
      return tell("A message can have up to 20 files, of 25 MB in all.");
    try {
      // Copied now: sending a file that has changed on the disk fails as a lost connection does, at every try.
      const copies = await Promise.all(picked.map(async (file) => new File([await file.arrayBuffer()], file.name)));
      chosen.push(...copies);
      tell("");
    } catch {
      tell("That file cannot be read.");
    }
    draw();
    byId("message").focus();
  });
}

export const attached = (names: string[]): string => (names.length > 0 ? `Attached: ${names.join(", ")}` : "");

/** Buttons, since a link could not carry the guest's token. */
export function downloads(files: Exchange["files"]): HTMLElement {
  const note = element("span", { className: "note", role: "status" });
  const buttons = files.map(({ id, name }) => {
    const onclick = async () => {
      try {
        const href = URL.createObjectURL(await fetchFile(id));
        element("a", { href, download: name }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60_000);
        note.textContent = "";
      } catch (error) {
        note.textContent = error instanceof Refusal ? error.message : "The download failed. Please try again.";
      }
    };
    return element("button", { type: "button", onclick }, `Download ${name}`);
  });
  return element("div", { className: "files" }, ...buttons, note);
}
