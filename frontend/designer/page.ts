// What the server tells the designer when the page opens. Names that users choose come in lists, to keep their order.
import type { Place } from "./document/value";

export interface Operation {
  op: "set" | "remove" | "append";
  place: Place;
  /** JSON text. */
  value: string;
}

export interface Problem {
  severity: "error" | "warning";
  code: string;
  message: string;
  place: Place;
  fix: { label: string; operations: Operation[] } | null;
}

export interface Publication {
  /** The number of the published version, which is what someone who cannot edit is shown. */
  published: number | null;
  /** Whether the stored draft is the same as that version. */
  isPublished: boolean;
}

export interface Setup {
  defaultModel: string;
  models: string[];
  servers: string[];
  secrets: string[];
  collections: string[];
  /** The user's own collections that the team does not have. */
  attachable: { id: string; name: string }[];
}

export interface StoredDraft extends Publication {
  revision: number;
  /** JSON text. */
  draft: string;
  /** Who saved it last, unless that was this user. */
  by: string | null;
}

/** How the form asks for one key of a tool: `Control` in swarmstudio/engine/spec.py. */
export interface Control {
  key: string;
  required: boolean;
  label: string;
  shape: "line" | "text" | "code" | "json" | "list" | "pairs" | "choice" | "number";
  help: string;
  placeholder: string;
  choices: string[];
  offers: "secrets" | "servers" | "collections" | null;
}

export interface ToolKind {
  kind: string;
  title: string;
  about: string;
  controls: Control[];
}

interface Page extends StoredDraft {
  id: string;
  url: string;
  user: number;
  canEdit: boolean;
  isOwner: boolean;
  problems: Problem[];
  setup: Setup;
  sample: { task: string; inputs: [string, string][] };
  toolKinds: ToolKind[];
  pluginTools: string[];
  teams: { id: string; name: string }[];
  limits: Record<string, number | null>;
  maxNodes: number;
  maxNesting: number;
}

export const page: Page = JSON.parse(document.getElementById("designer-page")?.textContent ?? "");
