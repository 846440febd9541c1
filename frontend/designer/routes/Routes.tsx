// The route test, under the canvas and so beside the form that is being edited.
import { useEffect, useState } from "react";
import { Refusal } from "../../site/request";
import { counted } from "../canvas/NodeCard";
import { mapping } from "../document/value";
import { Message } from "../fields/Problems";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { editor } from "../state/editor";
import { catchUp, revisionOf, saveNow } from "../state/saving";
import { Report } from "./Report";

const TESTS_URL = `${page.url}routes/tests/`;

export default function Routes() {
  const [cases, setCases] = useState<number>();
  const [url, setUrl] = useState<string | null>(null);
  const [problem, setProblem] = useState("");

  useEffect(() => {
    ask<{ cases: number; url: string | null }>(TESTS_URL).then(
      (latest) => {
        setCases(latest.cases);
        setUrl((started) => started ?? latest.url);
      },
      (error) => setProblem(messageOf(error)),
    );
  }, []);

  const start = async () => {
    setProblem("");
    try {
      if (!(await saveNow())) return;
      setUrl((await ask<{ url: string }>(TESTS_URL, mapping({ revision: revisionOf(editor.get().draft) }))).url);
    } catch (error) {
      if (error instanceof Refusal && error.code === "conflict") await catchUp().catch(() => {});
      setProblem(messageOf(error));
    }
  };

  return (
    <div className="stack">
      <div className="row">
        <button type="button" className="button primary" onClick={start}>
          Test the routes
        </button>
        <span className="muted spacer">
          {cases === 0 && "No case names a route yet. Correct a run that went to the wrong agent."}
          {Boolean(cases) && `Only the routing decision of ${counted(cases ?? 0, "case")}: no tools, no later turns.`}
        </span>
        <a href={`${page.url}routes/`}>Corrections and import</a>
      </div>
      {problem && (
        <p className="notice danger" role="alert">
          <Message text={problem} />
        </p>
      )}
      {url && <Report url={url} />}
    </div>
  );
}
