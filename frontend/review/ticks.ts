/** Shows what can be done with the ticked runs of a list. */
export function followTicks(list: HTMLFormElement): void {
  const boxes = [...list.querySelectorAll<HTMLInputElement>('input[name="run"]')];
  const all = list.querySelector<HTMLInputElement>("[data-all]");
  const bar = list.querySelector<HTMLElement>(".chosen");
  const count = list.querySelector("[data-count]");
  const pair = list.querySelector<HTMLButtonElement>("[data-pair]");
  if (!all || !bar || !count || !pair) return;

  const show = (): void => {
    const ticked = boxes.filter((box) => box.checked).length;
    all.checked = ticked === boxes.length;
    all.indeterminate = ticked > 0 && !all.checked;
    bar.hidden = ticked === 0;
    count.textContent = `${ticked} ticked`;
    pair.disabled = ticked !== 2;
  };
  all.addEventListener("change", () => {
    for (const box of boxes) box.checked = all.checked;
  });
  list.addEventListener("change", show);
  window.addEventListener("pageshow", show);
}
