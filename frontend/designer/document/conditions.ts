// An `if` or a `pass_if`: what it reads, how it tests that, and the same in words.
import { asList, asMapping, asText, isMapping, type Mapping, mapping, type Value } from "./value";

export type Subject = "always" | "reply" | "field" | "value" | "otherwise" | "failed";
export type Test = "equals" | "contains" | "one_of" | "above" | "below" | "between";

const SUBJECT_KEYS = ["field", "value"];

export function subjectOf(condition: Value | undefined): Subject {
  if (condition === undefined || condition === null) return "always";
  if (!isMapping(condition)) return condition === "failed" ? "failed" : "otherwise";
  return condition.has("field") ? "field" : condition.has("value") ? "value" : "reply";
}

export function testOf(condition: Value | undefined): Test {
  const parts = asMapping(condition);
  if (parts.has("above") && parts.has("below")) return "between";
  return (["contains", "one_of", "above", "below"] as const).find((key) => parts.has(key)) ?? "equals";
}

/** What it compares with stays, if anything was typed. */
export function withSubject(condition: Value | undefined, subject: Subject): Value | undefined {
  if (subject === "always") return undefined;
  if (subject === "otherwise" || subject === "failed") return subject;
  const typed = [...asMapping(condition)].filter(([key, value]) => !SUBJECT_KEYS.includes(key) && value !== "");
  if (subject === "reply") return typed.length > 0 ? new Map(typed) : mapping({ contains: "" });
  return new Map([[subject, ""], ...(typed.length > 0 ? typed : mapping({ equals: true }))]);
}

/** What it compares with stays, where the new test can take it. */
export function withTest(condition: Value | undefined, test: Test): Mapping {
  const parts = [...asMapping(condition)];
  const [first = ""] = parts.filter(([key]) => !SUBJECT_KEYS.includes(key)).flatMap(([, value]) => value);
  const bound = typeof first === "number" || /^\{[^{}]+\}$/.test(asText(first)) ? first : "";
  const tests: Record<Test, Record<string, Value>> = {
    equals: { equals: first },
    contains: { contains: asText(first) },
    one_of: { one_of: first === "" ? [] : [first] },
    above: { above: bound },
    below: { below: bound },
    between: { above: bound, below: "" },
  };
  return new Map([...parts.filter(([key]) => SUBJECT_KEYS.includes(key)), ...mapping(tests[test])]);
}

/** `{state.booking.verified}` is `booking.verified` in a label. */
export const shortName = (placeholder: string): string =>
  placeholder.replace(/^\{(?:state\.|node\.)?([^{}]+)\}$/, "$1");

export function conditionLabel(condition: Value | undefined): string {
  if (!isMapping(condition)) return condition === "failed" ? "if it fails" : asText(condition);
  const said = (key: string) => shortName(asText(condition.get(key)));
  const named = said("field") || said("value");
  const tests: Record<Test, string> = {
    equals: subjectOf(condition) === "reply" ? `is “${said("equals")}”` : `= ${said("equals")}`,
    contains: `contains “${said("contains")}”`,
    one_of: `is ${asList(condition.get("one_of")).map(asText).join(" or ")}`,
    above: `> ${said("above")}`,
    below: `< ${said("below")}`,
    between: `is between ${said("above")} and ${said("below")}`,
  };
  return `if ${named || (subjectOf(condition) === "reply" ? "it" : "…")} ${tests[testOf(condition)]}`;
}
