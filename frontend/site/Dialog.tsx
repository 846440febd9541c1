import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

interface Props {
  title: ReactNode;
  className?: string;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is drawn. It begins at its first control, or else at Close. */
export function Dialog({ title, className = "", onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>(":is(input, textarea, button):not(:scope > header *)")?.focus();
  }, []);
  return (
    <dialog ref={dialog} className={`titled ${className}`} aria-labelledby={heading} onClose={onClose}>
      <header className="row between">
        <h2 id={heading}>{title}</h2>
        <button type="button" className="button quiet small" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </header>
      {children}
    </dialog>
  );
}
