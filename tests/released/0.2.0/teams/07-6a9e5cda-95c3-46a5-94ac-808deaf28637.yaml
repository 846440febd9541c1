format: 1
name: Two languages
description: The smallest handoff. An English speaker passes Spanish speakers to a colleague.
entry: English Agent
output: conversation
nodes:
  English Agent:
    description: Answers in English.
    prompt: >-
      You speak only English. If the user writes in Spanish, hand off to Spanish Agent at once, without answering.
      Otherwise answer them yourself, briefly, and stop.
  Spanish Agent:
    description: Answers in Spanish.
    prompt: You speak only Spanish. Answer the user's message yourself, briefly and in Spanish, and stop.
edges:
  - {from: English Agent, to: Spanish Agent, when: The user writes in Spanish.}
