name: Guarded fan
input_guards:
  - node: scan
    pass_if: {equals: clean}
nodes:
  start:
    kind: reply
    text: Go.
  echo:
    kind: reply
    text: '{item}!'
    save_as: echoes
  scan:
    kind: tool
    tool: scan
edges:
  - from: start
    to: echo
    kind: flow
    each: [one, two]
tools:
  scan:
    kind: fixed
    reply: clean
    given: {text: '{last}'}
