- name: Solar panels
  task: >-
    Solar panels cost 9,000 EUR and save 750 EUR a year. Work out the payback time, find what else a buyer should
    weigh, and write a one-paragraph recommendation.
  entry: manager
  required_agents: [researcher, analyst, writer]
  keywords: ["12", solar]
- name: Only the analyst is needed
  task: What is 17% of 2,400?
  required_agents: [analyst]
  forbidden_agents: [researcher]
  keywords: ["408"]
