type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> | null,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const byId = <Found extends HTMLElement>(id: string) => document.getElementById(id) as Found;

/** A copy of one of the page's templates. */
export const copyOf = (id: string) => byId<HTMLTemplateElement>(id).content.children[0]?.cloneNode(true) as HTMLElement;

export const fromGuest = (text: string, note = ""): HTMLElement =>
  element(
    "div",
    { className: "message guest" },
    element("span", { className: "unseen" }, "You: "),
    text && element("div", { className: "text", dir: "auto" }, text),
    note && element("div", { className: "note" }, note),
  );
