format: 1
name: Review loop
description: Two drafts side by side are merged, judged and redone until they pass. Then a person signs off.
entry: planner
output: {node: editor}
limits:
  max_iterations: 30
nodes:
  planner:
    description: Writes the brief for each round.
    prompt: >-
      Turn the user's request into a brief of at most five lines: the reader, the one thing to get across, the facts
      to use and the length. If an earlier round was turned down, say what must change this time. Do not write the
      text itself.
  plain_writer:
    description: Drafts it plainly.
    prompt: >-
      Write the text that the latest brief asks for. Be plain and exact, and put the point first. Reply with the
      draft and nothing else.
  bold_writer:
    description: Drafts it boldly.
    prompt: >-
      Write the text that the latest brief asks for. Be vivid and surprising, without inventing facts. Reply with
      the draft and nothing else.
  editor:
    description: Merges the two drafts.
    join: true
    prompt: >-
      Make one text from the two latest drafts. Take the better one and work in the best lines of the other. Reply
      with the finished text and nothing else.
  judge:
    description: Passes the text or sends it back.
    prompt: >-
      Judge the latest merged text against the user's request. Approve it if it is correct, complete and the right
      length, even if it could be better. Otherwise say in your feedback exactly what must change. If you have already
      turned down two rounds, approve it and put your doubts in the feedback.
    output_schema:
      type: object
      properties:
        approved: {type: boolean}
        feedback: {type: string}
      required: [approved, feedback]
      additionalProperties: false
  sign_off:
    kind: human
    description: A person has the last word.
    prompt: The text has passed review. Do you sign it off?
    choices: [Approve, Revise]
edges:
  - {from: planner, to: plain_writer, kind: flow}
  - {from: planner, to: bold_writer, kind: flow}
  - {from: plain_writer, to: editor, kind: flow}
  - {from: bold_writer, to: editor, kind: flow}
  - {from: editor, to: judge, kind: flow}
  - from: judge
    to: sign_off
    kind: flow
    if: {field: approved, equals: true}
  - {from: judge, to: planner, kind: flow, if: otherwise}
  - from: sign_off
    to: END
    kind: flow
    if: {equals: Approve}
  - {from: sign_off, to: planner, kind: flow, if: otherwise}
layout:
  planner: [0, 130]
  plain_writer: [330, 0]
  bold_writer: [330, 130]
  editor: [660, 130]
  judge: [660, 350]
  sign_off: [0, 350]
  END: [330, 460]
