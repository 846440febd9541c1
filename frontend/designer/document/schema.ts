// A JSON Schema, seen as rows. What the rows do not show, such as `minimum`, is left as it is.
import {
  asList,
  asMapping,
  asText,
  getIn,
  isMapping,
  type Mapping,
  mapIn,
  mapping,
  type Place,
  renameIn,
  setIn,
  type Value,
} from "./value";

export const ROW_TYPES = [
  ["string", "text"],
  ["number", "number"],
  ["integer", "whole number"],
  ["boolean", "yes or no"],
  ["choice", "one of"],
  ["array", "list"],
  ["object", "group"],
] as const;

export const propertiesOf = (schema: Value | undefined): Mapping => asMapping(getIn(schema, ["properties"]));

export const fitsRows = (schema: Value | undefined): boolean =>
  schema === undefined ||
  (isMapping(schema) && (schema.get("type") === "object" || schema.has("properties") || schema.size === 0));

export function rowTypeOf(property: Value | undefined): string {
  const choices = getIn(property, ["enum"]);
  if (Array.isArray(choices) && choices.every((choice) => typeof choice === "string")) return "choice";
  return asText(getIn(property, ["type"])) || "any";
}

/** The description stays; the other keywords belonged to the old type. */
export function withRowType(property: Value | undefined, type: string): Mapping {
  const description = getIn(property, ["description"]);
  const own: Record<string, Record<string, Value>> = {
    choice: { type: "string", enum: [] },
    array: { items: mapping({ type: "string" }) },
    object: { properties: mapping({}) },
  };
  return setIn(mapping({ type, ...own[type] }), ["description"], description);
}

export function withRequired(draft: Mapping, schema: Place, name: string, isRequired: boolean): Mapping {
  const others = asList(getIn(draft, [...schema, "required"])).filter((other) => other !== name);
  const required = isRequired ? [...others, name] : others;
  return setIn(draft, [...schema, "required"], required.length > 0 ? required : undefined);
}

export function withProperty(draft: Mapping, schema: Place, name: string): Mapping {
  const typed = setIn(draft, [...schema, "type"], "object");
  return withRequired(setIn(typed, [...schema, "properties", name], mapping({ type: "string" })), schema, name, true);
}

export function withoutProperty(draft: Mapping, schema: Place, name: string, keepEmpty: boolean): Mapping {
  const next = withRequired(setIn(draft, [...schema, "properties", name], undefined), schema, name, false);
  const left = asMapping(getIn(next, schema));
  return !keepEmpty && propertiesOf(left).size === 0 && left.size <= 2 ? setIn(next, schema, undefined) : next;
}

export const renameProperty = (draft: Mapping, schema: Place, from: string, to: string): Mapping =>
  mapIn(renameIn(draft, [...schema, "properties"], from, to), [...schema, "required"], (name) =>
    name === from ? to : name,
  );
