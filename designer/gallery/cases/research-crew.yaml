- name: Heat pumps
  task: Write a short article for homeowners.
  inputs: {topic: heat pumps}
  entry: researcher
  required_agents: [researcher, writer, reviewer]
  max_turns: 3
  keywords: [heat pump]
- name: Tides
  task: Explain it to a twelve-year-old in 150 words.
  inputs: {topic: ocean tides}
  max_turns: 3
  keywords: [tide, moon]
