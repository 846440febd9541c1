import { Swatch } from "../canvas/Guides";
import { type Edge, type EdgeKind, END, levelPlace, nodesOf, readEdges } from "../document/team";
import { asList, asMapping, getIn, type Mapping, type Place, placeKey, setIn } from "../document/value";
import { namedOptions, Segments, SelectField } from "../fields/Chosen";
import { EditButton } from "../fields/EditButton";
import { Fold, Group } from "../fields/Field";
import { ProblemsAt } from "../fields/Problems";
import { SchemaField } from "../fields/SchemaField";
import { type Codec, LITERAL, NUMBER, TextField } from "../fields/Typed";
import { connect, deleteSelected, editEdge } from "../state/commands";
import { change, editor, put, useLevel, useTeam, useValue } from "../state/editor";
import { keepSpares } from "../state/spares";
import { toolNames } from "../state/tools";
import { Examples } from "./Examples";
import { Pane } from "./Pane";
import { ConditionFields, type Subjects } from "./values/ConditionFields";

const KINDS: Record<EdgeKind, { title: string; about: string; keys: string[] }> = {
  handoff: {
    title: "Handoff",
    about: "The model or the examples decide, and control moves on.",
    keys: ["when", "context", "if", "run", "examples"],
  },
  delegate: {
    title: "Delegate",
    about: "The model asks for a piece of work, and the answer comes back.",
    keys: ["when", "if"],
  },
  flow: {
    title: "Flow",
    about: "The graph decides, when the turn ends with no handoff.",
    keys: ["if", "each", "at_once"],
  },
};
const KEYS_OF_KINDS = [...new Set(Object.values(KINDS).flatMap(({ keys }) => keys))];

const TAKEN: Subjects = [
  ["always", "Always"],
  ["reply", "If the reply…"],
  ["field", "If a field of its JSON reply…"],
  ["value", "If a value of the run…"],
  ["otherwise", "Otherwise: if no other condition held"],
  ["failed", "If the node fails"],
];
const OFFERED: Subjects = [
  ["always", "Always"],
  ["value", "Only while a value of the run…"],
  ["field", "Only if a field of the previous reply…"],
  ["otherwise", "Only while no other condition holds"],
];

const LIST: Codec = { ...LITERAL, store: (text) => (text.trim() ? LITERAL.store(text.trim()) : undefined) };

function Each({ place }: { place: Place }) {
  const hasList = useValue([...place, "each"]) !== undefined;
  const hasCount = useValue([...place, "at_once"]) !== undefined;
  return (
    <Fold title="Once for each item of a list" place={place} keys={["each", "at_once"]}>
      <TextField
        place={[...place, "each"]}
        label="List"
        codec={LIST}
        fills="value"
        placeholder="{node.planner.questions}"
        help="A placeholder, or a JSON list. Each branch has its own {item}, and the node after them gets every result."
      />
      {(hasList || hasCount) && (
        <TextField place={[...place, "at_once"]} label="Items at once" codec={NUMBER} placeholder="8" />
      )}
    </Fold>
  );
}

function Gate({ edge, place }: { edge: Edge; place: Place }) {
  const level = useLevel();
  const tools = toolNames(
    editor.use(({ draft }) => draft),
    level,
  );
  const isHandoff = edge.kind === "handoff";
  return (
    <Fold title={isHandoff ? "Condition and tool" : "Condition"} place={place} keys={["if", "run"]}>
      <ConditionFields place={[...place, "if"]} label="Offered to the model" subjects={OFFERED} node="" />
      {isHandoff && (
        <SelectField
          place={[...place, "run"]}
          label="Tool to run on the way"
          options={[["", "None"], ...namedOptions(tools)]}
          help="If it fails, the handoff does not happen and the model is told."
        />
      )}
    </Fold>
  );
}

const spareKey = (key: string, kind: EdgeKind): string => (key === "if" && kind === "flow" ? "flow if" : key);

/** `spare` holds what was typed for this kind before. */
function withKind(edge: Mapping, kind: EdgeKind, spare: Mapping): Mapping {
  // Each kind has its own `if`: one that reads the reply means nothing on a handoff.
  const kept = (key: string) => (KINDS[kind].keys.includes(key) ? spare.get(spareKey(key, kind)) : undefined);
  const changed = setIn(edge, ["kind"], kind === "handoff" ? undefined : kind);
  return KEYS_OF_KINDS.reduce((next, key) => setIn(next, [key], kept(key)), changed);
}

/** Branches that start together are listed in the order of their edges. */
function moveEarlier(edges: Place, index: number, before: number): void {
  const { draft } = editor.get();
  const list = asList(getIn(draft, edges));
  const moved = list.toSpliced(index, 1).toSpliced(before, 0, list[index] ?? null);
  change(setIn(draft, edges, moved), "", { kind: "edge", index: before });
}

export function EdgeForm({ edge }: { edge: Edge }) {
  const team = useTeam();
  const list = [...levelPlace(useLevel()), "edges"];
  const place = [...list, edge.index];
  const stored = asMapping(useValue(place));
  const names = [...nodesOf(team).keys()];
  const edges = readEdges(team.get("edges"));
  const lacksWayBack =
    edge.kind !== "delegate" && edge.to !== END && !edges.some(({ from, to }) => from === edge.to && to === edge.from);
  const sibling = edges.findLast(
    ({ from, kind, index }) => from === edge.from && kind === "flow" && index < edge.index,
  );
  const changeKind = (kind: EdgeKind) => {
    const typed = new Map([...stored].map(([key, value]) => [spareKey(key, edge.kind), value]));
    const own = KINDS[edge.kind].keys.map((key) => spareKey(key, edge.kind));
    const spare = keepSpares(placeKey([...list, edge.from, edge.to]), typed, own);
    put(place, withKind(stored, kind, spare));
  };
  return (
    <Pane title="Edge" actions={<EditButton onClick={deleteSelected}>Delete</EditButton>}>
      <div className="halves">
        <SelectField place={[...place, "from"]} label="From" options={namedOptions(names)} />
        <SelectField place={[...place, "to"]} label="To" options={namedOptions(new Set([...names, END]))} />
      </div>
      <Group place={[...place, "kind"]} label="Kind" help={KINDS[edge.kind].about}>
        <Segments
          value={edge.kind}
          options={(Object.keys(KINDS) as EdgeKind[]).map((kind) => [
            kind,
            <span key={kind}>
              <Swatch kind={kind} /> {KINDS[kind].title}
            </span>,
          ])}
          onChange={changeKind}
        />
      </Group>
      {edge.kind === "flow" ? (
        <ConditionFields
          place={[...place, "if"]}
          label="Taken"
          subjects={TAKEN}
          node={edge.from}
          help={
            edge.isOnFailure ? "The next node gets the reason as {last}. A limit of the run still ends it." : undefined
          }
        />
      ) : (
        <TextField
          place={[...place, "when"]}
          label="When"
          rows={2}
          fills="text"
          placeholder="The traveller asks about flights."
          help="The model reads this to choose among its teammates."
        />
      )}
      {edge.kind === "handoff" && (
        <Examples
          place={[...place, "examples"]}
          label="Examples"
          placeholder="Can I sit by the window?"
          help="A first message that is clearly like these is handed off with no model call. About twenty work well."
        />
      )}
      <ProblemsAt place={place} />
      <div className="row">
        {lacksWayBack && (
          <EditButton className="button small" onClick={() => editEdge(connect(edge.to, edge.from, edge.kind))}>
            + Add the way back
          </EditButton>
        )}
        {edge.kind === "flow" && sibling && (
          <EditButton className="button small" onClick={() => moveEarlier(list, edge.index, sibling.index)}>
            Put before the edge to <bdi>{sibling.to}</bdi>
          </EditButton>
        )}
      </div>
      {edge.kind === "flow" ? <Each place={place} /> : <Gate edge={edge} place={place} />}
      {edge.kind === "handoff" && (
        <Fold title="Context to pass on" place={place} keys={["context"]}>
          <SchemaField
            place={[...place, "context"]}
            label="Fields"
            noun="field"
            help="The model fills these in as it hands off, and later agents are shown them."
          />
        </Fold>
      )}
    </Pane>
  );
}
