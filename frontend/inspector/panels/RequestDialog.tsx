// One model call: exactly what was sent, and what came back.
import { useState } from "react";
import { Dialog } from "../../site/Dialog";
import { dollars, duration, known, MODES, pretty } from "../format";
import { Problem } from "../Problem";
import type { Mode } from "../rows";
import { useFetched } from "../state/requests";

type Json = Record<string, unknown>;

import type { Turn } from "../state/scene";

interface Reply {
  text: string;
  reasoning: string;
  calls?: { id: string; name: string; arguments: Json; error: string }[];
  cut_off?: boolean;
  error?: string;
  input_tokens: number | null;
  output_tokens: number | null;
  cached_tokens: number;
  cache_write_tokens: number;
  reasoning_tokens: number;
  cost: number | null;
  first_token_seconds: number | null;
}

interface SentMessage {
  role: string;
  text: string;
  reasoning: string;
  signed: boolean;
  calls: { name: string; arguments: string }[];
}

interface Call {
  model: string;
  mode: Mode;
  request: { messages: SentMessage[]; tools: { name: string; description: string; parameters: Json }[]; rest: Json };
  exact: string;
  has_gaps: boolean;
  reply: Reply | null;
  seconds: number | null;
}

interface Props {
  run: string;
  turn: Turn;
  call: number;
  onPick: (call: number) => void;
  onClose: () => void;
}

export function RequestDialog({ run, turn, call, onPick, onClose }: Props) {
  const [raw, setRaw] = useState(false);
  const { data, error } = useFetched<Call>(`/runs/${run}/calls/${call}/?at=${turn.changed}`);
  const calls = turn.items.filter((item) => item.kind === "call");
  const toggle = (label: string, pressed: boolean, onClick: () => void) => (
    <button key={label} type="button" className="button small" aria-pressed={pressed} onClick={onClick}>
      {label}
    </button>
  );
  return (
    <Dialog
      className="sheet"
      title={`What ${turn.node} saw ${turn.number > 0 ? `in turn ${turn.number}` : "as a guard"}`}
      onClose={onClose}
    >
      <div className="row">
        {calls.length > 1 &&
          calls.map(({ seq }, index) => toggle(`Call ${index + 1}`, seq === call, () => onPick(seq)))}
        <span className="spacer" />
        {toggle("Readable", !raw, () => setRaw(false))}
        {toggle("Exact JSON", raw, () => setRaw(true))}
      </div>
      <Problem error={error} />
      {data && <Figures call={data} />}
      {data?.has_gaps && (
        <p className="notice">
          [deleted] stands for an earlier run or a remembered fact that has been deleted. The rest is as it was sent.
        </p>
      )}
      {data && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
        <div className="sheet-body stack" tabIndex={0}>
          {raw ? <Exact request={data.exact} /> : <Readable call={data} />}
        </div>
      )}
    </Dialog>
  );
}

function Figures({ call: { model, mode, reply, seconds } }: { call: Call }) {
  const firstToken = reply?.first_token_seconds ?? null;
  const figures = {
    Model: model,
    Mode: MODES[mode].label,
    "First token": firstToken === null ? "–" : duration(firstToken),
    Took: seconds === null ? "–" : duration(seconds),
    "Tokens in": reply ? known(reply.input_tokens) : "–",
    ...(reply?.cached_tokens ? { "From the cache": known(reply.cached_tokens) } : {}),
    ...(reply?.cache_write_tokens ? { "To the cache": known(reply.cache_write_tokens) } : {}),
    "Tokens out": reply ? known(reply.output_tokens) : "–",
    ...(reply?.reasoning_tokens ? { Reasoning: known(reply.reasoning_tokens) } : {}),
    Cost: reply ? dollars(reply.cost) : "–",
  };
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Exact({ request }: { request: string }) {
  return (
    <>
      <div className="row between">
        <h3>The request, as it was sent</h3>
        <button type="button" className="button small" data-copy="#exact-request">
          Copy
        </button>
      </div>
      <pre id="exact-request">{request}</pre>
    </>
  );
}

function Message({ from, text, rest }: { from: string; text: string; rest?: object }) {
  return (
    <div className={`message ${from}`}>
      <b>{from}</b>
      {text && <p dir="auto">{text}</p>}
      {rest && Object.keys(rest).length > 0 && <pre>{pretty(rest)}</pre>}
    </div>
  );
}

function Sent({ message: { role, text, reasoning, signed, calls } }: { message: SentMessage }) {
  return (
    <>
      {(reasoning || signed) && <Message from={signed ? "signed reasoning" : "reasoning"} text={reasoning} />}
      {(text || calls.length === 0) && <Message from={role} text={text} />}
      {calls.map((call, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a stored request never changes
        <Message key={index} from="call" text={`${call.name} ${call.arguments}`} />
      ))}
    </>
  );
}

function Readable({ call: { request, reply } }: { call: Call }) {
  const { messages, tools, rest } = request;
  return (
    <>
      <h3>Messages</h3>
      {messages.map((message, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a stored request never changes
        <Sent key={index} message={message} />
      ))}
      <h3>Tools</h3>
      {tools.length === 0 && <p className="muted">None were sent.</p>}
      {tools.map((tool) => (
        <details key={tool.name} className="tool-call">
          <summary>
            <span className="truncate">
              <b>{tool.name}</b> {tool.description}
            </span>
          </summary>
          <pre>{pretty(tool)}</pre>
        </details>
      ))}
      <details className="tool-call">
        <summary>The rest of the request</summary>
        <pre>{pretty(rest)}</pre>
      </details>
      <h3>Reply</h3>
      {reply ? <Replied reply={reply} /> : <p className="muted">No reply has come.</p>}
    </>
  );
}

function Replied({ reply: { text, reasoning, calls = [], cut_off, error } }: { reply: Reply }) {
  return (
    <>
      {reasoning && <Message from="reasoning" text={reasoning} />}
      {(text || calls.length === 0) && <Message from="assistant" text={text || "(empty)"} />}
      {calls.map((call) => (
        <Message
          key={call.id}
          from="call"
          text={[call.name, call.error].filter(Boolean).join(": ")}
          rest={call.arguments}
        />
      ))}
      {cut_off && <p className="notice warn">The reply was cut off by the token limit.</p>}
      {error && <p className="notice danger">{error}</p>}
    </>
  );
}
