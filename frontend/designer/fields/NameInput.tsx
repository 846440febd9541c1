import { type ComponentProps, useRef, useState } from "react";
import { asMapping, getIn, type Mapping, type Place, placeKey, renameIn } from "../document/value";
import { page } from "../page";
import { change, editor, type Selection } from "../state/editor";

interface Props extends Omit<ComponentProps<"input">, "name"> {
  /** The mapping in which `name` is a key. */
  holder: Place;
  name: string;
  rename?: (draft: Mapping, from: string, to: string) => Mapping;
  refuse?: (name: string) => string | undefined;
  selectionFor?: (name: string) => Selection;
  onRenamed?: (from: string, to: string) => void;
}

/** Renames a key as it is typed. A name that cannot be used stays in the box, with the reason. */
export function NameInput({ holder, name, rename, refuse, selectionFor, onRenamed, ...rest }: Props) {
  const [typed, setTyped] = useState<{ text: string; name: string; problem?: string }>();
  // Each keystroke renames from where the typing began, so the names passed on the way capture nothing.
  const began = useRef<{ draft: Mapping; name: string; result: Mapping }>(undefined);

  function type(text: string): void {
    const { draft } = editor.get();
    const start = began.current?.result === draft ? began.current : { draft, name };
    const to = text.trim();
    const isTaken = to !== start.name && asMapping(getIn(start.draft, holder)).has(to);
    const problem = to === "" ? "It needs a name." : isTaken ? "That name is taken." : refuse?.(to);
    const used = problem ? start.name : to;
    const renamed = () => rename?.(start.draft, start.name, used) ?? renameIn(start.draft, holder, start.name, used);
    const result = used === start.name ? start.draft : renamed();
    began.current = { ...start, result };
    setTyped({ text, name: used, problem });
    change(result, `rename ${placeKey(holder)}`, selectionFor?.(used));
    onRenamed?.(start.name, used);
  }

  const current = typed?.name === name ? typed : undefined;
  return (
    <>
      <input
        {...rest}
        dir="auto"
        autoComplete="off"
        spellCheck={false}
        readOnly={!page.canEdit}
        aria-invalid={current?.problem ? true : undefined}
        value={current?.text ?? name}
        onChange={({ target }) => type(target.value)}
      />
      {current?.problem && (
        <p className="field-problem error" role="alert">
          {current.problem} It is still called <bdi className="named">{name}</bdi>.
        </p>
      )}
    </>
  );
}
