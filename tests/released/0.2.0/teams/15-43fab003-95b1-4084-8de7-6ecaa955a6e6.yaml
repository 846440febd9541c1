format: 1
name: Content and tech
description: A supervisor over two swarms, one that writes articles and one that writes code.
entry: supervisor
limits:
  max_iterations: 12
nodes:
  supervisor:
    description: Gives each part of the request to the right team.
    prompt: >-
      You lead two teams and do none of their work yourself. Ask content for articles and other prose, and tech
      for code. If the request needs both, ask both in the same reply.


      A team sees nothing but the task that you give it, so put everything that it needs in the task.


      Each team checks its own work, so accept what comes back. Give the user the results in full and stop.
  content:
    kind: team
    description: Researches, writes and reviews prose.
    entry: researcher
    limits:
      max_handoffs: 6
    nodes:
      researcher:
        description: Gathers the facts.
        prompt: >-
          You are a researcher. List the five to eight facts that the piece needs, and mark those that you are unsure
          of.
      writer:
        description: Writes and revises the piece.
        prompt: >-
          You are a writer. Write the whole piece from the research notes. If it comes back, accept the comments
          and write the whole piece again.
      reviewer:
        description: Checks the piece and delivers it.
        prompt: >-
          You are a reviewer. If the piece has a wrong fact or misses the task, hand off to writer and say what
          to change, once at most. Otherwise accept it and stop: reply with the finished piece in full, because
          only your reply leaves the team.
    edges:
      - {from: researcher, to: writer, kind: flow}
      - {from: writer, to: reviewer, kind: flow}
      - from: reviewer
        to: writer
        when: The draft needs changes.
        if: {value: '{node.reviewer}', equals: null}
  tech:
    kind: team
    description: Writes, reviews and tests Python code.
    entry: coder
    limits:
      max_handoffs: 8
    nodes:
      coder:
        description: Writes and fixes the code.
        prompt: >-
          You are a Python programmer. Write the simplest code that does the task, as plain functions with no imports.
          If it comes back, accept the finding and write the whole code again.
      code_reviewer:
        description: Reads the code for bugs.
        prompt: >-
          You review code. If you find a real bug, hand off to coder and name it, once at most. Ignore matters of
          taste. Otherwise accept the code and hand off to tester.
      tester:
        description: Runs the code and delivers it.
        prompt: >-
          You test code. Run it with run_python on an ordinary input and on two edge cases. If a test fails, hand
          off to coder with the input and the result, once at most. Otherwise stop: reply with the final code in
          full and the test results, because only your reply leaves the team.
        tools: [run_python]
    edges:
      - {from: coder, to: code_reviewer, kind: flow}
      - from: code_reviewer
        to: coder
        when: The code has a bug.
        if: {value: '{node.code_reviewer}', equals: null}
      - {from: code_reviewer, to: tester, when: The code looks right.}
      - {from: code_reviewer, to: tester, kind: flow}
      - from: tester
        to: coder
        when: A test fails.
        if: {value: '{node.tester}', equals: null}
edges:
  - from: supervisor
    to: content
    kind: delegate
    when: The request needs prose.
    if: {value: '{node.content}', equals: null}
  - from: supervisor
    to: tech
    kind: delegate
    when: The request needs code.
    if: {value: '{node.tech}', equals: null}
