import type { Place } from "../document/value";
import { listOf, TextField } from "../fields/Typed";

const USERNAMES = listOf(",", ", ");

/** For a human step, or a tool that asks first. */
export function Approvers({ place }: { place: Place }) {
  return (
    <TextField
      place={[...place, "approvers"]}
      label="Approvers"
      codec={USERNAMES}
      placeholder="The team’s editors"
      help="Usernames, separated by commas. They are asked in runs of the team’s chat, tokens and triggers."
    />
  );
}
