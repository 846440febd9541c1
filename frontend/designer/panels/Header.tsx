// The designer's part of the page's head: whether the draft is saved, and what can be done with it.
import { lazy, type MouseEvent, Suspense, useEffect, useState } from "react";
import { Refusal } from "../../site/request";
import { toast } from "../../site/toast";
import { asText, mapping } from "../document/value";
import { EditButton } from "../fields/EditButton";
import { Message } from "../fields/Problems";
import { page } from "../page";
import { ask, messageOf } from "../server";
import { agreesToPublishTheirs } from "../state/colleagues";
import { editor, useValue } from "../state/editor";
import { open } from "../state/reveal";
import { catchUp, revisionOf, saveNow, saving, settle } from "../state/saving";
import { publication } from "../state/studio";
import { askForTask } from "./dockState";

const BADGES = {
  saved: ["Draft, saved", ""],
  saving: ["Saving…", ""],
  failed: ["Not saved", "danger"],
  conflict: ["Not saved", "danger"],
};

const EXPORTS = { yaml: "Team file (YAML)", json: "Team file (JSON)", svg: "Picture (SVG)", mmd: "Diagram (Mermaid)" };

export function SaveBadge() {
  const [text, tone] = BADGES[saving.use(({ status }) => status)];
  return (
    <span className={`badge ${tone}`} role="status">
      {page.canEdit ? text : page.published ? `View only: v${page.published}` : "View only"}
    </span>
  );
}

/** Whether guests, programs and viewers get what the canvas shows. */
export function PublishedBadge() {
  const { published, isPublished } = publication.use((state) => state);
  if (!page.canEdit || !published) return null;
  const title = `Guests, programs and viewers run v${published}.`;
  return (
    <a className={`badge ${isPublished ? "ok" : "warn"}`} href={`${page.url}versions/`} title={title}>
      {isPublished ? `Published as v${published}` : `Differs from v${published}`}
    </a>
  );
}

export function SaveTrouble() {
  const { status, message } = saving.use((state) => state);
  if (status !== "failed" && status !== "conflict") return null;
  const next =
    status === "failed"
      ? "Your changes are safe in this tab, and saving is being retried."
      : "All other changes are merged. Whichever you choose, the other draft is kept under Versions.";
  const choices: [string, () => unknown][] =
    status === "failed"
      ? [["Retry now", saveNow]]
      : [
          ["Load their changes", () => settle("theirs")],
          ["Keep mine", () => settle("mine")],
        ];
  return (
    <div className="notice danger row" role="alert">
      <span className="spacer">
        <b>Not saved.</b> <Message text={message} /> {next}
      </span>
      {choices.map(([label, act]) => (
        <button key={label} type="button" className="button small" onClick={act}>
          {label}
        </button>
      ))}
    </div>
  );
}

const Publishing = lazy(() => import("../routes/Publishing"));

async function explainRefusal(error: unknown): Promise<void> {
  const isStale = error instanceof Refusal && error.code === "conflict";
  if (isStale) await catchUp().catch(() => {});
  const next = isStale ? " Nothing was published. Look at the changes, then publish again." : "";
  toast(messageOf(error).replaceAll("`", "") + next, "danger");
}

function Publish() {
  const number = publication.use(({ published }) => published);
  const [tested, setTested] = useState<{ url: string; revision: number }>();
  const publish = async (revision: number) => {
    setTested(undefined);
    const published = await ask<{ number: number }>(`${page.url}publish/`, mapping({ revision }));
    publication.set({ published: published.number, isPublished: revisionOf(editor.get().draft) === revision });
    toast(`Published as v${published.number}. Programs and viewers now run this version.`);
  };
  // Where cases name routes, they are first compared with those of the published version.
  const begin = async () => {
    if (!(await saveNow())) return;
    const revision = revisionOf(editor.get().draft);
    if (!agreesToPublishTheirs()) return;
    const { url } = await ask<{ url?: string }>(`${page.url}routes/tests/`, mapping({ revision, publishing: true }));
    if (url) setTested({ url, revision });
    else await publish(revision);
  };
  return (
    <>
      <EditButton
        className="button"
        title={number ? `v${number} is published` : "Nothing is published yet"}
        onClick={() => begin().catch(explainRefusal)}
      >
        Publish
      </EditButton>
      <Suspense>
        {tested && (
          <Publishing
            url={tested.url}
            onPublish={() => publish(tested.revision).catch(explainRefusal)}
            onClose={() => setTested(undefined)}
          />
        )}
      </Suspense>
    </>
  );
}

export function Actions() {
  const name = asText(useValue(["name"])).trim() || "Untitled team";
  useEffect(() => {
    document.getElementById("team-name")?.replaceChildren(name);
    document.title = `Design · ${name} · Swarm Studio`;
  }, [name]);
  return (
    <>
      <button type="button" className="button" onClick={() => open({ kind: "limits" })}>
        Limits
      </button>
      <details className="menu">
        <summary className="button">Export</summary>
        <div className="menu-items">
          {Object.entries(EXPORTS).map(([extension, label]) => (
            <a key={extension} href={`${page.url}export.${extension}`}>
              {label}
            </a>
          ))}
          <hr />
          <button type="submit" form="duplicate-team" onClick={saveThenSubmit}>
            Duplicate this team
          </button>
        </div>
      </details>
      {page.isOwner && (
        <a className="button" href={`${page.url}share/`}>
          Share
        </a>
      )}
      <Publish />
      <button type="button" className="button primary" onClick={askForTask}>
        <span aria-hidden="true">▶</span> Run
      </button>
    </>
  );
}

function saveThenSubmit(event: MouseEvent<HTMLButtonElement>): void {
  const { form } = event.currentTarget;
  event.preventDefault();
  void saveNow().then((isSaved) => isSaved && form?.submit());
}
