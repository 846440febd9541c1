import { offerCorrection } from "./corrections";
import { followTicks } from "./ticks";
import { followTurn, pressKey } from "./verdicts";

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.closest(".filters > .row")) target.form?.requestSubmit();
});
// Without its empty fields, the address is short enough to share.
const filters = document.querySelector<HTMLFormElement>("form.filters");
filters?.addEventListener("formdata", ({ formData }) => {
  for (const field of filters.querySelectorAll<HTMLInputElement>('select, input:not([type="hidden"])')) {
    if (field.value === "") formData.delete(field.name);
  }
});

const list = document.querySelector<HTMLFormElement>("form[data-choose]");
if (list) followTicks(list);
if (document.querySelector("[data-keys]")) document.addEventListener("keydown", (event) => pressKey(event, document));
const correction = document.querySelector<HTMLDialogElement>("#correction");
if (correction) offerCorrection(correction);
followTurn();
