import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

interface Props {
  title: ReactNode;
  large?: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ title, large, onClose, children }: Props) {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>(".sheet-body :is(input, textarea, button)")?.focus();
  }, []);
  return (
    <dialog ref={dialog} className={large ? "sheet large" : "sheet"} aria-labelledby={id} onClose={onClose}>
      <div className="row between">
        <h2 id={id}>{title}</h2>
        <button type="button" className="button small" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </div>
      <div className="stack sheet-body">{children}</div>
    </dialog>
  );
}
