import { BUILT_IN_TOOLS, levelPlace, nodePlace, toolsAt } from "../document/team";
import { appendIn, asList, asMapping, asText, getIn, type Mapping } from "../document/value";
import { RemoveButton } from "../fields/EditButton";
import { Group } from "../fields/Field";
import { type Choice, Picker } from "../fields/Picker";
import { ProblemsAt } from "../fields/Problems";
import { page } from "../page";
import { edit, editor, put, useLevel, useValue } from "../state/editor";
import { createTool, type Give, openApiDialog, openTool, toolNames } from "../state/tools";

export const newToolChoices = (usedBy?: string, give?: Give): Choice[] => [
  ...page.toolKinds.map((kind) => ({
    label: `New: ${kind.title}`,
    hint: kind.about,
    pick: () => createTool(kind, usedBy, give),
  })),
  { label: "From OpenAPI", hint: "pick an API’s operations", pick: () => openApiDialog.set({ isOpen: true, give }) },
];

export function ToolChip({ name, usedBy, onRemove }: { name: string; usedBy?: string; onRemove?: () => void }) {
  const tool = editor.use(({ draft, level }) => toolsAt(draft, level).get(name));
  const label = (
    <>
      <bdi>{name}</bdi>
      {getIn(tool, ["approval"]) === true && <span className="muted"> · asks first</span>}
    </>
  );
  return (
    <span className="chip tool-chip">
      {tool === undefined ? (
        <span title={BUILT_IN_TOOLS.get(name)}>{label}</span>
      ) : (
        <button type="button" title="Open this tool" onClick={() => openTool(name, usedBy)}>
          {label}
        </button>
      )}
      {onRemove && <RemoveButton what={name} onClick={onRemove} />}
    </span>
  );
}

export function AgentTools({ name }: { name: string }) {
  const level = useLevel();
  const place = [...nodePlace(level, name), "tools"];
  const used = asList(useValue(place)).map((tool, index) => ({ tool: asText(tool), index }));
  const give = (draft: Mapping, tool: string) => appendIn(draft, place, tool);
  const choices = (): Choice[] => {
    const { draft } = editor.get();
    const unused = [...toolNames(draft, level)].filter((tool) => !used.some((one) => one.tool === tool));
    const about = (tool: string) =>
      asText(getIn(toolsAt(draft, level), [tool, "description"])) || BUILT_IN_TOOLS.get(tool);
    return [
      ...unused.map((tool) => ({ label: tool, hint: about(tool), pick: () => edit((now) => give(now, tool)) })),
      ...newToolChoices(name, give),
    ];
  };
  return (
    <Group place={place} label="Tools">
      <div className="row chips">
        {used.map(({ tool, index }) => (
          <ToolChip
            key={index}
            name={tool}
            usedBy={name}
            onRemove={() => put(used.length > 1 ? [...place, index] : place, undefined)}
          />
        ))}
        <Picker label="+ Add a tool" choices={choices} />
      </div>
      {used.map(({ index }) => (
        <ProblemsAt key={index} place={[...place, index]} />
      ))}
    </Group>
  );
}

export function TeamTools() {
  const place = [...levelPlace(useLevel()), "tools"];
  return (
    <Group place={place} label="Tools" help="Defined once here, then given to agents in their forms.">
      <div className="row chips">
        {[...asMapping(useValue(place)).keys()].map((name) => (
          <ToolChip key={name} name={name} />
        ))}
        <Picker label="+ New tool" choices={newToolChoices} />
      </div>
    </Group>
  );
}
