import type { Mode, UsageCounts } from "./rows";

const NUMBERS = new Intl.NumberFormat("en-US");

export const number = (value: number): string => NUMBERS.format(value);

export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function clock(seconds: number): string {
  const whole = Math.floor(seconds);
  const two = (part: number) => String(part).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export function duration(seconds: number): string {
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 9.95) return `${seconds.toFixed(1)} s`;
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

export function dollars(cost: number | null): string {
  if (cost === null) return "unknown";
  if (cost > 0 && cost < 0.0001) return "<$0.0001";
  return `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`;
}

export const known = (value: number | null): string => (value === null ? "unknown" : number(value));

export const tokens = ({ input, output, partial }: UsageCounts): string =>
  input === null || output === null
    ? "tokens unknown"
    : `${partial ? "at least " : ""}${count(input + output, "token")}`;

/** Tokens and cost, or nothing while no model has used any. */
export const spent = (usage: UsageCounts): string[] =>
  usage.calls && usage.input !== 0 ? [tokens(usage), usage.cost === null ? "cost unknown" : dollars(usage.cost)] : [];

/** For one turn of many: that its price is unknown is said once, for the whole run. */
export const spentInTurn = (usage: UsageCounts): string[] => spent(usage).slice(0, usage.cost === null ? 1 : 2);

export const dotted = (parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(" · ");

export const sentence = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");

export const levelOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

export const classes = (...names: (string | false | null | undefined)[]): string => names.filter(Boolean).join(" ");

export const MODES: Record<Mode, { label: string; about: string }> = {
  tools: { label: "native tools", about: "The model called tools itself." },
  schema: { label: "JSON schema", about: "The model takes no tools, so it answered under a JSON schema." },
  prompt: {
    label: "actions in prompt",
    about: "The server takes no tools or schemas, so the prompt listed the actions.",
  },
  "dry-run": { label: "dry run", about: "No language model was called." },
};
