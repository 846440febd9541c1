# One run of this team, with its fork, makes every type of event.
format: 1
name: Everything 全部
description: Uses each kind of node, edge and tool.
model: mock/test-model
settings: {temperature: 0.5, max_tokens: 500}
entry: front desk
inputs: {topic: What it is about}
stop_phrase: ALL DONE
output: document
limits: {max_handoffs: 5, max_iterations: 20, max_total_tokens: 100000, max_cost: 5}
nodes:
  front desk:
    role: Host
    goal: Get {topic} to the right place
    backstory: Knows everyone.
    prompt: I am the front desk.
    tools: [remember, book]
  boss:
    description: Shares the work out.
    prompt: I am the boss.
  "no":
    prompt: I am the helper.
  写作:
    kind: team
    description: Writes it up.
    nodes:
      writer: {prompt: I am the writer., task: "Write on {topic}.", expected_output: One line.}
  verdict:
    prompt: I am the judge.
    join: true
    sees: [boss]
    output_schema: {type: object, properties: {ok: {type: boolean}}, required: [ok]}
  count: {kind: tool, tool: length, arguments: {text: "{last}"}}
  sign-off: {kind: human, prompt: Send it?, choices: [Send, Drop]}
edges:
  - from: front desk
    to: boss
    when: It is booked.
    context: {type: object, properties: {seat: {type: string}}}
  - {from: boss, to: "no", kind: delegate, when: Facts are needed.}
  - {from: boss, to: 写作, kind: delegate, when: Text is needed.}
  - {from: boss, to: verdict, kind: flow}
  - {from: verdict, to: count, kind: flow, if: {field: ok, equals: true}}
  - {from: verdict, to: END, kind: flow, if: otherwise}
  - {from: count, to: sign-off, kind: flow}
tools:
  book:
    kind: fixed
    description: Books a seat.
    approval: true
    parameters: {type: object, properties: {seat: {type: string}}, required: [seat]}
    reply: Booked {seat}
  length:
    kind: python
    description: Counts characters.
    parameters: {type: object, properties: {text: {type: string}}}
    code: len(text)
  weather:
    kind: http
    description: Gives the weather.
    repeatable: true
    url: https://weather.example/today
    headers: {Authorization: "Bearer {secret.WEATHER}"}
layout: {front desk: [0, 0], boss: [320, 0]}
