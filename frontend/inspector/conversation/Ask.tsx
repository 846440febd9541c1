import { type FormEvent, useState } from "react";
import { Refusal } from "../../site/request";
import { toast } from "../../site/toast";
import { Problem } from "../Problem";
import type { AskRow } from "../rows";
import { post, useAction } from "../state/requests";
import { MessageBox } from "./MessageBox";
import { forgetTyped, useTyped } from "./useTyped";

export type Question = Pick<AskRow, "question" | "wants" | "choices" | "arguments">;

interface Props {
  run: string;
  ask: Question;
  /** Called once the question needs no more answers, with whether this one counted. */
  onSettled?: (counted: boolean) => void;
}

interface FormProps {
  ask: Question;
  /** Begins the keys under which what is typed is kept. */
  kept: string;
  send: (answer: object, typedArguments?: string) => void;
}

/** The controls that answer a question, a human step or an approval. */
export function AskForm({ run, ask, onSettled }: Props) {
  const { busy, error, act } = useAction();
  const [dropped, setDropped] = useState<string | null>(null);
  const kept = `answer:${run}:${ask.question}:`;
  const send = (answer: object, typedArguments = "null") =>
    act(async () => {
      const body = withArguments({ id: ask.question, ...answer }, typedArguments);
      const outcome = await post<{ dropped: string | null }>(`/api/v1/runs/${run}/answer`, body);
      forgetTyped(kept);
      setDropped(outcome.dropped);
      // On the run's own page this form goes as soon as the other answer arrives.
      if (outcome.dropped && !onSettled) toast(outcome.dropped, "warn");
      onSettled?.(!outcome.dropped);
    });
  if (dropped) {
    return (
      <p className="notice warn" role="alert">
        {dropped}
      </p>
    );
  }
  const Form = ask.wants === "approval" || ask.wants === "rerun" ? Approval : ask.choices.length > 0 ? Choices : Reply;
  return (
    <fieldset className="stack ask-form" disabled={busy}>
      <Form ask={ask} kept={kept} send={send} />
      <Problem error={error} />
    </fieldset>
  );
}

function Choices({ ask, send }: FormProps) {
  return (
    <div className="row">
      {ask.choices.map((text) => (
        <button key={text} type="button" className="button choice" dir="auto" onClick={() => send({ text })}>
          {text}
        </button>
      ))}
    </div>
  );
}

function Reply({ kept, send }: FormProps) {
  const [text, setText] = useTyped(`${kept}text`, "");
  const submit = (event: FormEvent) => {
    event.preventDefault();
    send({ text });
  };
  return (
    <form className="send-row" onSubmit={submit}>
      <MessageBox label="Your answer" placeholder="Your answer" text={text} onChange={setText} />
      <button type="submit" className="button primary">
        Answer
      </button>
    </form>
  );
}

/** The arguments go as they were typed, because parsing them here would round long numbers. */
function withArguments(answer: object, typed: string): string {
  try {
    JSON.parse(typed);
    return `${JSON.stringify(answer).slice(0, -1)},"arguments":${typed}}`;
  } catch (error) {
    throw new Refusal(`The arguments are not valid JSON: ${(error as Error).message}`);
  }
}

function Approval({ ask, kept, send }: FormProps) {
  const [mode, setMode] = useTyped<"decide" | "change" | "refuse">(`${kept}mode`, "decide");
  const [changed, setChanged] = useTyped(`${kept}arguments`, ask.arguments);
  const [reason, setReason] = useTyped(`${kept}reason`, "");
  const isEdited = changed !== ask.arguments;
  const again = ask.wants === "rerun";
  const mayChange = !again && ask.arguments !== "";
  const button = (label: string, style: string, onClick: () => void) => (
    <button type="button" className={`button ${style}`} onClick={onClick}>
      {label}
    </button>
  );
  const back = button("Back", "quiet", () => setMode("decide"));
  if (mode === "change") {
    const approve = () => send({ approve: true }, changed);
    return (
      <>
        <textarea
          className="mono"
          aria-label="Arguments"
          rows={Math.min(changed.split("\n").length, 12)}
          value={changed}
          onChange={({ target }) => setChanged(target.value)}
        />
        <div className="row">
          {button("Approve with these", "primary", approve)}
          {back}
        </div>
      </>
    );
  }
  if (mode === "refuse") {
    return (
      <>
        <input
          aria-label="Reason"
          placeholder="Why not? The agent is told."
          dir="auto"
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
        <div className="row">
          {button("Refuse", "danger", () => send({ approve: false, reason }))}
          {back}
        </div>
      </>
    );
  }
  return (
    <div className="row">
      {button(again ? "Run it again" : isEdited ? "Approve without my changes" : "Approve", "primary", () =>
        send({ approve: true }),
      )}
      {mayChange && button(isEdited ? "Back to my changes" : "Change arguments", "", () => setMode("change"))}
      {button(again ? "Do not run it…" : "Refuse…", "danger", () => setMode("refuse"))}
    </div>
  );
}
