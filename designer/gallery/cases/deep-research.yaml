- name: Heat pumps in cold climates
  task: Do heat pumps make sense for houses in cold climates?
  entry: planner
  required_agents: [researcher, writer]
  forbidden_agents: [no_answer]
  keywords: [heat pump]
- name: A comparison
  task: Compare trams and buses for a city of 200,000 people.
  required_agents: [planner, researcher, writer]
  keywords: [tram, bus]
