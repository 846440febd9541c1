- name: Library announcement
  task: Announce in under 80 words that the town library now opens on Sundays from 10 to 4.
  answers: [Approve]
  entry: planner
  required_agents: [plain_writer, bold_writer, editor, judge]
  keywords: [library, Sunday]
- name: Sent back once
  task: Write a two-sentence invitation to a bicycle repair evening on Thursday.
  answers: [Revise, Approve]
  no_guardrail: true
  keywords: [Thursday]
