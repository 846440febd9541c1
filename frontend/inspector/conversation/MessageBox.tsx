import type { KeyboardEvent } from "react";

interface Props {
  label: string;
  placeholder: string;
  text: string;
  onChange: (text: string) => void;
}

function sendOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  // Enter also picks a word in an input method, which must not send half a sentence. Safari tells only by 229.
  if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** Enter sends its form, and Shift+Enter begins a new line. */
export function MessageBox({ label, placeholder, text, onChange }: Props) {
  return (
    <textarea
      className="message-box"
      aria-label={label}
      placeholder={placeholder}
      dir="auto"
      rows={1}
      required
      value={text}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={sendOnEnter}
    />
  );
}
