import { request } from "../../site/request";
import { toast } from "../../site/toast";
import { asText, type Place } from "../document/value";
import { EditButton } from "../fields/EditButton";
import { KEPT_TEXT, TextField } from "../fields/Typed";
import { page } from "../page";
import { messageOf } from "../server";
import { checkAgain } from "../state/checks";
import { useValue } from "../state/editor";
import { setup } from "../state/studio";

async function attach(id: string): Promise<void> {
  await request(`/api/v1/teams/${page.id}/collections/${id}`, "{}", "PUT").catch((error) =>
    toast(messageOf(error), "danger"),
  );
  await checkAgain();
}

/** Attaching is a step of its own, as it opens the documents to everyone who can run the team. */
export function CollectionField({ place, label }: { place: Place; label: string }) {
  const { collections, attachable } = setup.use((state) => state);
  const name = asText(useValue(place)).trim();
  const matching = attachable.filter((each) => each.name === name);
  const own = matching.length === 1 ? matching[0] : undefined;
  const help = (
    <>
      Make or fill one under <a href="/documents/">Documents</a>.
    </>
  );
  return (
    <>
      <TextField
        place={place}
        label={label}
        codec={KEPT_TEXT}
        suggestions={[...new Set([...collections, ...attachable.map((each) => each.name)])]}
        help={help}
      />
      {own && page.canEdit && (
        <div className="notice stack">
          <span>Everyone who can run this team, its guests too, may then be told what it holds.</span>
          <EditButton className="button" onClick={() => attach(own.id)}>
            Attach it to this team
          </EditButton>
        </div>
      )}
    </>
  );
}
