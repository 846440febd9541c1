// Controls that are typed in. Text that is not yet a number or JSON goes into the draft as text, so it is never lost.
import { type ComponentProps, type ReactNode, useId, useState } from "react";
import { asText, type Place, readIfJson, type Value, write } from "../document/value";
import { page } from "../page";
import { useSeverity } from "../state/checks";
import { put, useValue } from "../state/editor";
import { Field, type Labelled } from "./Field";
import { type Fills, WithPlaceholders } from "./Placeholders";

export interface Codec {
  show: (value: Value | undefined) => string;
  /** Undefined leaves the key out. */
  store: (text: string) => Value | undefined;
}

const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function asNumber(text: string): Value {
  if (/^-?\d{16,}$/.test(text)) return BigInt(text);
  return DECIMAL.test(text) && Number.isFinite(Number(text)) ? Number(text) : text;
}

function jsonOrText(text: string): Value {
  const value = readIfJson(text);
  return value === undefined ? text : value;
}

export const TEXT: Codec = { show: asText, store: (text) => text || undefined };
/** For a key that has to be there, even if it is empty. */
export const KEPT_TEXT: Codec = { show: asText, store: (text) => text };
export const NUMBER: Codec = { show: asText, store: (text) => (text.trim() ? asNumber(text.trim()) : undefined) };
/** `3` and `true` are a number and a truth value; `"3"` and `anything else` are text. */
export const LITERAL: Codec = {
  show: (value) =>
    value === undefined || (typeof value === "string" && jsonOrText(value) === value) ? asText(value) : write(value),
  store: jsonOrText,
};
export const JSON_TEXT: Codec = {
  show: (value) => (typeof value === "object" && value ? write(value, "") : LITERAL.show(value ?? undefined)),
  store: (text) => (text.trim() ? jsonOrText(text) : undefined),
};

export const listOf = (separator: string, joiner = separator): Codec => ({
  show: (value) => (Array.isArray(value) ? value.map(asText).join(joiner) : asText(value)),
  store: (text) => text.split(separator).flatMap((item) => item.trim() || []),
});

type InputProps = { place: Place; codec?: Codec; rows?: number; fills?: Fills } & Omit<
  ComponentProps<"input">,
  "ref" | "onChange"
>;

/** While the draft holds what was last typed here, the text is shown as it was typed: `0.` stays `0.`. */
export function Input({ place, codec = TEXT, rows, fills, ...rest }: InputProps) {
  const value = useValue(place);
  const [typed, setTyped] = useState<{ text: string; value: Value | undefined }>();
  const type = (text: string) => {
    const stored = codec.store(text);
    setTyped({ text, value: stored });
    put(place, stored);
  };
  const props = {
    dir: "auto",
    autoComplete: "off",
    readOnly: !page.canEdit,
    "aria-invalid": useSeverity(place) === "error" || undefined,
    value: typed && typed.value === value ? typed.text : codec.show(value),
    onChange: ({ target }: { target: { value: string } }) => type(target.value),
  };
  const box = rows ? (
    <textarea
      {...props}
      {...(rest as ComponentProps<"textarea">)}
      rows={rows}
      style={{ minHeight: `calc(${rows}lh + 12px)` }}
    />
  ) : (
    <input {...props} {...rest} />
  );
  if (!fills) return box;
  return (
    <WithPlaceholders place={place} fills={fills} sample={codec.store("{last}")} onType={type}>
      {box}
    </WithPlaceholders>
  );
}

interface TextFieldProps extends Labelled {
  codec?: Codec;
  rows?: number;
  placeholder?: string;
  code?: boolean;
  /** Set where placeholders are filled in. */
  fills?: Fills;
  suggestions?: readonly string[];
  actions?: ReactNode;
}

export function TextField({ codec, rows, placeholder, code, fills, suggestions, ...field }: TextFieldProps) {
  const list = useId();
  return (
    <Field {...field} checked="inside">
      {(control) => (
        <>
          <Input
            {...control}
            {...{ place: field.place, codec, rows, placeholder, fills }}
            className={code ? "mono" : undefined}
            spellCheck={code || suggestions ? false : undefined}
            inputMode={codec === NUMBER ? "decimal" : undefined}
            list={suggestions && list}
          />
          {suggestions && (
            <datalist id={list}>
              {suggestions.map((suggestion) => (
                <option key={suggestion} value={suggestion} />
              ))}
            </datalist>
          )}
        </>
      )}
    </Field>
  );
}
