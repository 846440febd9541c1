format: 1
name: Currency desk
description: A group chat. A manager picks who speaks next, each once at most, until someone says TERMINATE.
entry: manager
output: conversation
stop_phrase: TERMINATE
limits:
  max_handoffs: 6
nodes:
  manager:
    description: Picks who speaks next.
    must_hand_off: true
    prompt: >-
      You run a group chat and never answer the user yourself. Read the user's latest message and what has been
      said since, then pick the next speaker.


      Hand off to 美元欧元转换 if an amount still has to be converted between US dollars and euros. Hand off to 打招呼 for
      a greeting, small talk or anything else. Hand off to 结束 once a speaker has answered the user.
  美元欧元转换:
    description: Converts between US dollars and euros, computing with Python.
    prompt: >-
      You convert between US dollars and euros at the desk's fixed rate, 1 EUR = 1.10 USD. Never calculate in your
      head: use run_python. For 75 euros in dollars the code is round(75 * 1.10, 2), and for 75 dollars in euros
      it is round(75 / 1.10, 2).


      Give the result and the rate in one sentence, in the user's language. If the amount or the currency is missing,
      ask for it. Either way, end your reply with TERMINATE.
    tools: [run_python]
  打招呼:
    description: Greets the user and makes small talk.
    prompt: >-
      You greet the user warmly, in their language, in one or two sentences, and say that this desk converts between
      US dollars and euros. Never convert anything yourself.


      If the user also asked for a conversion that is not done yet, stop after the greeting. Otherwise end your
      reply with TERMINATE.
  结束:
    kind: reply
    description: Closes the chat when a speaker has forgotten to.
    text: 还需要什么吗？ Is there anything else?
edges:
  - from: manager
    to: 美元欧元转换
    when: An amount has to be converted.
    if: {value: '{node.美元欧元转换}', equals: null}
  - from: manager
    to: 打招呼
    when: The user greets or chats.
    if: {value: '{node.打招呼}', equals: null}
  - {from: manager, to: 结束, when: A speaker has answered the user.}
  - {from: 美元欧元转换, to: manager, kind: flow}
  - {from: 打招呼, to: manager, kind: flow}
