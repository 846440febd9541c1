# Uses state, a list, a way out of failure, both kinds of guard, an attachment and files of its own.
name: Orders
state: {total: {orders: 0}}
input_guards:
  - {node: screen, pass_if: {equals: clean}, reply: Refused.}
output_guards:
  - {node: proof, pass_if: {equals: clean}, reply: Withheld.}
nodes:
  planner:
    prompt: Role planner.
    output_schema: {type: object, properties: {items: {type: array, items: {type: string}}}}
    save_as: plan
  buyer: {prompt: Role buyer., task: "Buy <{item}>.", tools: [book, save_file], save_as: bought}
  excuse: {kind: reply, text: "No {item}."}
  writer: {prompt: "Role writer. Report <{state.bought.0} {state.bought.1} {state.bought.2}>.", tools: [save_file]}
  counter: {prompt: "Role counter. So far <{state.total.orders}>.", save_as: total}
  closer: {kind: reply, text: "{node.writer} Order {state.total.orders}."}
  screen: {prompt: Role screen., sees: []}
  proof: {prompt: Role proof.}
edges:
  - {from: planner, to: buyer, kind: flow, each: "{state.plan.items}", at_once: 2}
  - {from: buyer, to: excuse, kind: flow, if: failed}
  - {from: buyer, to: writer, kind: flow}
  - {from: writer, to: counter, kind: flow}
  - {from: counter, to: closer, kind: flow}
  - {from: closer, to: END, kind: flow}
tools:
  book:
    kind: http
    method: POST
    url: BOOKING_URL?what={what}
    given: {what: "{item}"}
    save_as: receipt
