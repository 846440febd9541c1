import type { Place } from "../document/value";
import type { Problem } from "../page";
import { applyFix, useChecksAreCurrent, useProblems } from "../state/checks";
import { EditButton } from "./EditButton";

/** A check's message has its names in backticks. */
export function Message({ text }: { text: string }) {
  return text.split("`").map((piece, index) =>
    index % 2 ? (
      // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of one text never move
      <bdi key={index} className="named">
        {piece}
      </bdi>
    ) : (
      piece
    ),
  );
}

export function FixButton({ problem }: { problem: Problem }) {
  const isCurrent = useChecksAreCurrent();
  if (problem.code === "missing_encoder") {
    return (
      <a className="fix" href="/models/#encoder">
        Fetch an encoder
      </a>
    );
  }
  if (!problem.fix) return null;
  return (
    <EditButton className="link-button fix" aria-disabled={!isCurrent} onClick={() => isCurrent && applyFix(problem)}>
      {problem.fix.label.replaceAll("`", "")}
    </EditButton>
  );
}

/** With `inside`, also those of the parts of a value that is typed in one box. */
export function ProblemsAt({ place, inside = false }: { place: Place; inside?: boolean }) {
  return useProblems(place, inside).map((problem) => (
    <p key={`${problem.place} ${problem.message}`} className={`field-problem ${problem.severity}`}>
      <Message text={problem.message} /> <FixButton problem={problem} />
    </p>
  ));
}
