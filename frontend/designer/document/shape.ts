// Parts of a draft that were typed in a shape that the forms cannot show, such as `nodes` as a list.
import { GUARD_LISTS, levelPlace, levelsFrom, nodesOf, teamAt } from "./team";
import { asMapping, getIn, isMapping, type Mapping, type Place, type Value } from "./value";

const MAPPINGS = ["nodes", "tools", "inputs", "state", "limits", "settings"];
const LISTS = ["edges", ...GUARD_LISTS];

const isBlank = (value: Value | undefined): boolean =>
  value === undefined || value === null || value === "" || (Array.isArray(value) && value.length === 0);

export function misshapenPlaces(draft: Mapping): Place[] {
  return levelsFrom(draft).flatMap((level) => {
    const team = teamAt(draft, level);
    const tools = asMapping(team.get("tools"));
    const mappings = [
      ...MAPPINGS.map((key) => [key]),
      ...[...nodesOf(team).keys()].map((name) => ["nodes", name]),
      ...[...tools.keys()].map((name) => ["tools", name]),
    ];
    const wrong = mappings.filter((place) => !isBlank(getIn(team, place)) && !isMapping(getIn(team, place)));
    for (const key of LISTS) if (!isBlank(team.get(key)) && !Array.isArray(team.get(key))) wrong.push([key]);
    return wrong.map((place) => [...levelPlace(level), ...place]);
  });
}

/** The misshapen part that a change would write over. Deleting or renaming it is the person's own choice. */
export const overwrittenPlace = (before: Mapping, after: Mapping): Place | undefined =>
  misshapenPlaces(before).find((place) => ![undefined, getIn(before, place)].includes(getIn(after, place)));
