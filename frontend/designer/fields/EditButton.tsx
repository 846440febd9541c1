import type { ComponentProps } from "react";
import { page } from "../page";

/** A button that changes the draft, and so is not there for someone who may only view it. */
export function EditButton(props: ComponentProps<"button">) {
  return page.canEdit ? <button type="button" className="link-button" {...props} /> : null;
}

export function RemoveButton({ what, onClick }: { what: string; onClick: () => void }) {
  const remove = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    // The button is about to go, and would take the keyboard's place with it.
    currentTarget.closest<HTMLElement>("fieldset")?.focus({ preventScroll: true });
    onClick();
  };
  return (
    <EditButton className="remove" aria-label={`Remove ${what}`} title="Remove" onClick={remove}>
      ×
    </EditButton>
  );
}
