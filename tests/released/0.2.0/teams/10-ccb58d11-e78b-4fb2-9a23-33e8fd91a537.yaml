format: 1
name: Help desk with documents
description: One agent answers from a shop's help pages and cites them. Put your own in their place under Documents.
limits:
  max_model_calls: 6
nodes:
  desk:
    description: Answers customers' questions from the help pages.
    prompt: >-
      You answer questions for the customers of a kitchenware shop. You know nothing about its rules yourself, so
      call search_help before you answer. If the passages do not answer the question, search once more in other
      words.


      Answer in a few sentences, in the customer's language, and only from the passages. After each statement, copy
      the `cite` of the passage that it rests on.


      If the help pages do not cover the question, say so and do not guess.
    tools: [search_help]
tools:
  search_help:
    kind: documents
    description: Searches the shop's help pages, which are in English.
    collection: help
