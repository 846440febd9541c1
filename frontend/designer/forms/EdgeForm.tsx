import { Swatch } from "../canvas/Guides";
import { propertiesOf } from "../document/schema";
import { type Edge, type EdgeKind, END, levelPlace, nodesOf, readEdges } from "../document/team";
import {
  asList,
  asMapping,
  asText,
  getIn,
  type Mapping,
  mapping,
  type Place,
  placeKey,
  setIn,
  type Value,
} from "../document/value";
import { namedOptions, Segments, SelectField } from "../fields/Chosen";
import { EditButton } from "../fields/EditButton";
import { Fold, Group } from "../fields/Field";
import { ProblemsAt } from "../fields/Problems";
import { SchemaField } from "../fields/SchemaField";
import { KEPT_TEXT, LITERAL, TextField } from "../fields/Typed";
import { connect, deleteSelected, editEdge } from "../state/commands";
import { change, editor, put, useLevel, useTeam, useValue } from "../state/editor";
import { keepSpares } from "../state/spares";
import { Pane } from "./Pane";

const KINDS: Record<EdgeKind, { title: string; about: string; drops: string[] }> = {
  handoff: { title: "Handoff", about: "The model decides, and control moves on.", drops: ["kind", "if"] },
  delegate: {
    title: "Delegate",
    about: "The model asks for a piece of work, and the answer comes back.",
    drops: ["if", "context"],
  },
  flow: { title: "Flow", about: "The graph decides, when the turn ends with no handoff.", drops: ["when", "context"] },
};

const CONDITIONS = [
  ["always", "Always"],
  ["contains", "If the reply contains…"],
  ["equals", "If the reply is exactly…"],
  ["field", "If a field of its JSON reply is…"],
  ["otherwise", "Otherwise: if no other condition held"],
] as const;

function formOf(condition: Value | undefined): string {
  if (condition === undefined) return "always";
  return ["field", "contains", "equals"].find((key) => asMapping(condition).has(key)) ?? "otherwise";
}

/** `fields` are those of the JSON that the edge's source replies with. */
function Condition({ place, fields }: { place: Place; fields: Mapping }) {
  const condition = useValue(place);
  const form = formOf(condition);
  const text = getIn(condition, ["contains"]) ?? getIn(condition, ["equals"]) ?? "";
  const schema = fields.get(asText(getIn(condition, ["field"])));
  const values = getIn(schema, ["type"]) === "boolean" ? [true, false] : asList(getIn(schema, ["enum"]));
  const blank: Record<string, Value> = {
    contains: mapping({ contains: asText(text) }),
    equals: mapping({ equals: asText(text) }),
    field: mapping({ field: "", equals: text === "" ? true : text }),
    otherwise: "otherwise",
  };
  return (
    <>
      <SelectField
        place={place}
        label="Taken"
        value={form}
        options={CONDITIONS}
        onChange={(chosen) => put(place, blank[chosen])}
      />
      {(form === "contains" || form === "equals") && (
        <TextField place={[...place, form]} label="Text" codec={KEPT_TEXT} help="In any letter case." />
      )}
      {form === "field" && (
        <div className="halves">
          <TextField place={[...place, "field"]} label="Field" codec={KEPT_TEXT} suggestions={[...fields.keys()]} />
          <TextField
            place={[...place, "equals"]}
            label="Value"
            codec={LITERAL}
            suggestions={values.map(LITERAL.show)}
          />
        </div>
      )}
    </>
  );
}

const keysOf = (kind: EdgeKind): string[] =>
  ["when", "context", "if"].filter((key) => !KINDS[kind].drops.includes(key));

/** `spare` holds what was typed for this kind before. */
function withKind(edge: Mapping, kind: EdgeKind, spare: Mapping): Mapping {
  const restored = keysOf(kind).reduce((next, key) => setIn(next, [key], spare.get(key)), setIn(edge, ["kind"], kind));
  return KINDS[kind].drops.reduce((next, key) => setIn(next, [key], undefined), restored);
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
    const spare = keepSpares(placeKey([...list, edge.from, edge.to]), stored, keysOf(edge.kind));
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
        <Condition place={[...place, "if"]} fields={propertiesOf(getIn(team, ["nodes", edge.from, "output_schema"]))} />
      ) : (
        <TextField
          place={[...place, "when"]}
          label="When"
          rows={2}
          placeholder="The traveller asks about flights."
          help="The model reads this to choose among its teammates."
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
