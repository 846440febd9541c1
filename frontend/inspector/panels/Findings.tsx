import type { Page } from "../page";
import type { FindingRow } from "../rows";

interface Props {
  page: Page;
  findings: FindingRow[];
  onSelect: (turn: number) => void;
}

export function Findings({ page, findings, onSelect }: Props) {
  if (findings.length === 0) return null;
  return (
    <ul className="findings" aria-label="Findings">
      {findings.map(({ id, title, message, turns, node, field, fix }) => (
        <li key={id} className="notice warn">
          <b>{title}.</b> <bdi>{message}</bdi>{" "}
          <span className="row">
            {turns.map((turn) => (
              <button key={turn} type="button" aria-label={`Go to turn ${turn}`} onClick={() => onSelect(turn)}>
                {turn}
              </button>
            ))}
            {page.mayEdit ? <a href={`${page.teamUrl}?${new URLSearchParams({ node, field })}`}>{fix}</a> : fix}
            {page.mayEdit && <a href={`${page.teamUrl}?fix=run:${page.id}`}>Suggest a fix</a>}
          </span>
        </li>
      ))}
    </ul>
  );
}
