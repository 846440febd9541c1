format: 1
name: Deep research
description: A planner splits a topic into questions, a researcher takes each one, and a writer makes one report.
limits:
  max_items: 12
nodes:
  planner:
    description: Splits the topic into questions.
    prompt: >-
      You plan research. Split the user's topic into three to eight questions that together cover it. Each goes
      to someone who sees none of the others, so each must make sense alone.
    output_schema:
      type: object
      properties:
        questions:
          type: array
          items: {type: string}
          minItems: 3
          maxItems: 8
      required: [questions]
  researcher:
    description: Answers one question.
    prompt: >-
      You research one question. If you know a web page that answers it, read it with read_web_page. If you know
      none, or it cannot be read, answer from your own knowledge. Say which facts came from a page, with its address,
      and never make up a source.
    task: 'Answer this question: {item}'
    expected_output: At most 150 words of findings.
    tools: [read_web_page]
  no_answer:
    kind: reply
    description: Stands in for a question whose research failed.
    text: This question could not be researched.
  writer:
    description: Writes the report.
    prompt: >-
      You write research reports from the findings that you are shown, and add no facts of your own. Keep their
      sources, and say which questions stayed open. A report is Markdown, with a summary first, and then a short
      section for each question.
    task: |-
      Answer this message with your report:

      {run.task}
edges:
  - {from: planner, to: researcher, kind: flow, each: '{node.planner.questions}', at_once: 4}
  - {from: researcher, to: no_answer, kind: flow, if: failed}
  - {from: researcher, to: writer, kind: flow}
