import { type SyntheticEvent, useState } from "react";
import { Refusal } from "../../site/request";
import { propertiesOf, rowTypeOf } from "../document/schema";
import { asList, asMapping, asText, getIn, type Mapping, mapping, type Value } from "../document/value";
import { LITERAL } from "../fields/Typed";
import { page } from "../page";
import { ask, messageOf } from "../server";

interface Trial {
  ok: boolean;
  text: string;
  seconds?: number;
}

async function tryTool(body: Mapping): Promise<Trial> {
  try {
    return await ask<Trial>(`${page.url}try-tool/`, body);
  } catch (error) {
    const agrees = error instanceof Refusal && error.code === "consent_needed" && confirm(error.message);
    return agrees ? tryTool(new Map(body).set("agreed", true)) : { ok: false, text: messageOf(error) };
  }
}

const OF_A_SEARCH = mapping({ query: mapping({ type: "string" }) });

/** With no run to supply the `given` arguments, they are typed here like the others. */
function parametersOf(tool: Mapping): Mapping {
  const given = [...asMapping(tool.get("given"))].map(([name, value]): [string, Value] => [
    name,
    typeof value === "string" ? mapping({ type: "string" }) : mapping({}),
  ]);
  const own = tool.get("kind") === "documents" ? OF_A_SEARCH : propertiesOf(tool.get("parameters"));
  return new Map([...given, ...own]);
}

/** The team file does not hold these tools' parameters. */
const takesJson = (tool: Mapping): boolean => tool.get("kind") === "mcp" || tool.get("kind") === "installed";

function argumentsFrom(form: FormData, tool: Mapping): Value {
  if (takesJson(tool)) return LITERAL.store(String(form.get("arguments")).trim() || "{}") ?? null;
  const given = [...parametersOf(tool)].flatMap(([name, property], index): [string, Value][] => {
    const text = String(form.get(`argument-${index}`));
    const isText = ["string", "choice"].includes(rowTypeOf(property));
    return text === "" ? [] : [[name, isText ? text : (LITERAL.store(text) ?? null)]];
  });
  return new Map(given);
}

function Arguments({ tool }: { tool: Mapping }) {
  if (takesJson(tool)) {
    return (
      <>
        {tool.get("kind") === "mcp" && (
          <label className="field">
            Which of its tools
            <input name="function" placeholder="Leave it empty to list them" />
          </label>
        )}
        <label className="field">
          Arguments, as JSON
          <textarea name="arguments" className="mono" placeholder="{}" />
        </label>
      </>
    );
  }
  return [...parametersOf(tool)].map(([name, property], index) => (
    <label key={name} className="field">
      <bdi>{name}</bdi>
      <input
        name={`argument-${index}`}
        dir="auto"
        autoComplete="off"
        placeholder={
          asList(getIn(property, ["enum"]))
            .map(asText)
            .join(", ") || asText(getIn(property, ["type"]))
        }
      />
    </label>
  ));
}

export function ToolTrial({ name, tool }: { name: string; tool: Mapping }) {
  const [trial, setTrial] = useState<Trial | "running">();
  const submit = async (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    if (trial === "running") return;
    const form = new FormData(event.currentTarget);
    setTrial("running");
    setTrial(
      await tryTool(
        mapping({ name, tool, arguments: argumentsFrom(form, tool), function: String(form.get("function") ?? "") }),
      ),
    );
  };
  return (
    <form className="stack trial scratch" aria-label="Try the tool" onSubmit={submit}>
      <h3>Try it</h3>
      <Arguments tool={tool} />
      <div className="row">
        <button type="submit" className="button">
          {trial === "running" ? "Calling…" : "Call the tool"}
        </button>
        {tool.get("kind") !== "fixed" && <span className="help">This really calls it.</span>}
      </div>
      <div role="status" className="field">
        {typeof trial === "object" && (
          <>
            <span className={trial.ok ? "help" : "danger-text small"}>
              {trial.ok ? `The model would be told, after ${trial.seconds?.toFixed(2)} s:` : "It failed:"}
            </span>
            <textarea className="mono" aria-label="Result" dir="auto" readOnly value={trial.text} />
          </>
        )}
      </div>
    </form>
  );
}
