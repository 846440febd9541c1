import { type Subject, subjectOf, type Test, testOf, withSubject, withTest } from "../../document/conditions";
import { propertiesOf } from "../../document/schema";
import { asList, asText, getIn, type Place } from "../../document/value";
import { Select, SelectField } from "../../fields/Chosen";
import { Field } from "../../fields/Field";
import { type Codec, KEPT_TEXT, LITERAL, NUMBER, TextField } from "../../fields/Typed";
import { put, useTeam, useValue } from "../../state/editor";

export type Subjects = readonly (readonly [Subject, string])[];

const TESTS: [Test, string][] = [
  ["equals", "is"],
  ["contains", "contains"],
  ["one_of", "is one of"],
  ["above", "is above"],
  ["below", "is below"],
  ["between", "is between"],
];

const BOUND: Codec = { ...NUMBER, store: (text) => NUMBER.store(text) ?? "" };
const LITERAL_LINES: Codec = {
  show: (value) => asList(value).map(LITERAL.show).join("\n"),
  store: (text) => text.split("\n").flatMap((line) => (line.trim() ? [LITERAL.store(line.trim()) ?? null] : [])),
};

/** What the test compares with. `known` are the values that the field's schema allows. */
function Operands({ place, known }: { place: Place; known: string[] }) {
  const condition = useValue(place);
  const operand = (key: string) => ({ place: [...place, key], fills: "value" as const });
  const above = <TextField {...operand("above")} label="Above" codec={BOUND} />;
  const below = <TextField {...operand("below")} label="Below" codec={BOUND} />;
  switch (testOf(condition)) {
    case "contains":
      return <TextField {...operand("contains")} label="Text" codec={KEPT_TEXT} help="In any letter case." />;
    case "equals":
      return subjectOf(condition) === "reply" ? (
        <TextField {...operand("equals")} label="Text" codec={KEPT_TEXT} help="In any letter case." />
      ) : (
        <TextField {...operand("equals")} label="Value" codec={LITERAL} suggestions={known} />
      );
    case "one_of":
      return (
        <TextField
          {...operand("one_of")}
          fills="text"
          label="Values"
          rows={2}
          codec={LITERAL_LINES}
          placeholder={known.join("\n")}
          help="One on each line."
        />
      );
    case "above":
      return above;
    case "below":
      return below;
    case "between":
      return (
        <div className="stack">
          {above}
          {below}
        </div>
      );
  }
}

interface Props {
  place: Place;
  label: string;
  subjects: Subjects;
  /** The node whose reply it reads. */
  node: string;
  help?: string;
}

export function ConditionFields({ subjects, node, ...field }: Props) {
  const { place } = field;
  const condition = useValue(place);
  const subject = subjectOf(condition);
  const fields = propertiesOf(getIn(useTeam(), ["nodes", node, "output_schema"]));
  const schema = fields.get(asText(getIn(condition, ["field"])));
  const known = getIn(schema, ["type"]) === "boolean" ? [true, false] : asList(getIn(schema, ["enum"]));
  return (
    <>
      <SelectField
        {...field}
        value={subject}
        options={subjects}
        onChange={(chosen) => put(place, withSubject(condition, chosen as Subject))}
      />
      {subject === "field" && (
        <TextField place={[...place, "field"]} label="Field" codec={KEPT_TEXT} suggestions={[...fields.keys()]} />
      )}
      {subject === "value" && (
        <TextField
          place={[...place, "value"]}
          label="Which value"
          codec={KEPT_TEXT}
          fills="value"
          placeholder="{state.verified}"
        />
      )}
      {["reply", "field", "value"].includes(subject) && (
        <div className="comparison">
          <Field place={[...place, "test"]} label="Test">
            {(control) => (
              <Select
                {...control}
                value={testOf(condition)}
                options={TESTS}
                onChange={(chosen) => put(place, withTest(condition, chosen as Test))}
              />
            )}
          </Field>
          <Operands place={place} known={known.map(LITERAL.show)} />
        </div>
      )}
    </>
  );
}
