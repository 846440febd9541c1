// JSON as immutable values. Mappings are Maps: an object would reorder a key such as "2" and swallow "__proto__".

export type Value = null | boolean | number | bigint | string | readonly Value[] | Mapping;
export type Mapping = ReadonlyMap<string, Value>;
export type Place = readonly (string | number)[];

const NO_ENTRIES: Mapping = new Map();
const NO_ITEMS: readonly Value[] = [];
const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?/g;

export const isMapping = (value: unknown): value is Mapping => value instanceof Map;
export const asMapping = (value: Value | undefined): Mapping => (isMapping(value) ? value : NO_ENTRIES);
export const asList = (value: Value | undefined): readonly Value[] => (Array.isArray(value) ? value : NO_ITEMS);

/** A draft may hold anything anywhere, and a text field shows whatever is there. */
export function asText(value: Value | undefined): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : write(value);
}

/** For keys that are written in the code, never for a user's names. */
export const mapping = (entries: Record<string, Value>): Mapping => new Map(Object.entries(entries));

function revive(_: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? "";
  if (typeof value === "number" && !Number.isFinite(value)) throw new SyntaxError("A number is too large.");
  if (typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)) return BigInt(source);
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return new Map(Object.entries(value).map(([key, item]) => [key.slice(1), item]));
}

/** Each key gets a prefix while it is in an object, so that none looks like an index. */
export const read = (text: string): Value =>
  JSON.parse(
    text.replace(STRING, (found, colon) => (colon ? `"_${found.slice(1)}` : found)),
    revive,
  );

export function readIfJson(text: string): Value | undefined {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

/** JSON text: on one line, or with `margin` a line for each item. */
export function write(value: Value, margin?: string): string {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const inner = margin === undefined ? undefined : `${margin}  `;
  const items = isMapping(value)
    ? [...value].map(([key, item]) => `${JSON.stringify(key)}: ${write(item, inner)}`)
    : value.map((item) => write(item, inner));
  const body = inner && items.length > 0 ? `\n${inner}${items.join(`,\n${inner}`)}\n${margin}` : items.join(", ");
  return isMapping(value) ? `{${body}}` : `[${body}]`;
}

export function getIn(root: Value | undefined, place: Place): Value | undefined {
  let value = root;
  for (const step of place) value = typeof step === "number" ? asList(value)[step] : asMapping(value).get(step);
  return value;
}

function replaced(root: Value | undefined, [step, ...rest]: Place, value: Value | undefined): Value | undefined {
  if (step === undefined) return value;
  const child = replaced(getIn(root, [step]), rest, value);
  if (typeof step === "number") return asList(root).toSpliced(step, 1, ...(child === undefined ? [] : [child]));
  const copy = new Map(asMapping(root));
  if (child === undefined) copy.delete(step);
  else copy.set(step, child);
  return copy;
}

/** A copy with `value` at `place`, or with nothing there if it is undefined. What did not change is shared. */
export const setIn = (root: Mapping, place: Place, value: Value | undefined): Mapping =>
  getIn(root, place) === value ? root : asMapping(replaced(root, place, value));

export const appendIn = (root: Mapping, place: Place, value: Value): Mapping =>
  setIn(root, place, [...asList(getIn(root, place)), value]);

/** Maps the list at `place`, leaving out the items that become undefined. */
export function mapIn(root: Mapping, place: Place, turn: (item: Value, index: number) => Value | undefined): Mapping {
  const before = asList(getIn(root, place));
  const after = before.map(turn);
  if (after.every((item, index) => item === before[index])) return root;
  return setIn(
    root,
    place,
    after.filter((item) => item !== undefined),
  );
}

/** Renames a key of the mapping at `place`, where it stands. */
export function renameIn(root: Mapping, place: Place, from: string, to: string): Mapping {
  const entries = asMapping(getIn(root, place));
  if (from === to || !entries.has(from)) return root;
  const kept = [...entries].filter(([key]) => key !== to);
  return setIn(root, place, new Map(kept.map(([key, item]) => [key === from ? to : key, item])));
}

export const placeKey = (place: Place): string => JSON.stringify(place);

export function freeName(wanted: string, taken: { has(name: string): boolean }): string {
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}
