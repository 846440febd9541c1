// Thumbs up or down on an answer, and then a comment.
import { copyOf } from "./elements";
import { post, Refusal } from "./server";
import type { Thumb } from "./shapes";

export function thumbs(run: string, given: Thumb | null): HTMLElement {
  const box = copyOf("thumbs");
  const [up, down] = box.querySelectorAll("button");
  const form = box.querySelector("form") as HTMLFormElement;
  const comment = box.querySelector("input") as HTMLInputElement;
  const note = box.querySelector(".note") as HTMLElement;
  let thumb = given;
  let saving = Promise.resolve();

  const show = () => {
    up?.setAttribute("aria-pressed", String(thumb?.up === true));
    down?.setAttribute("aria-pressed", String(thumb?.up === false));
  };
  // One after another, so that the last click is the one that stays.
  const save = (next: Thumb | null, thanks: string) => {
    const before = thumb;
    thumb = next;
    show();
    saving = saving.then(async () => {
      try {
        await post("thumb", { run, up: next?.up ?? null, comment: next?.comment ?? "" });
        note.textContent = thanks;
      } catch (error) {
        note.textContent = error instanceof Refusal ? error.message : "That was not sent. Please try again.";
        thumb = before;
        form.hidden = !before;
        show();
      }
    });
  };

  for (const button of [up, down]) {
    button?.addEventListener("click", () => {
      const isUp = button === up;
      save(thumb?.up === isUp ? null : { up: isUp, comment: thumb?.comment ?? "" }, "");
      form.hidden = !thumb;
      comment.value = thumb?.comment ?? "";
      comment.placeholder = isUp ? "What was good?" : "What went wrong?";
      form.scrollIntoView({ block: "nearest" });
      if (thumb && !isUp) comment.focus();
    });
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (thumb) save({ ...thumb, comment: comment.value }, "Thank you.");
    form.hidden = true;
    (thumb?.up ? up : down)?.focus();
  });
  show();
  return box;
}
