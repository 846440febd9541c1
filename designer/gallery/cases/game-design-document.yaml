- name: Cooking roguelike
  task: A cooking roguelike in a cursed castle
  entry: mechanic_designer
  min_distinct_agents: 3
  required_agents: [mechanic_designer, playtest_simulator]
  keywords: [curse, ingredient, castle]
- name: Lighthouse puzzle
  task: A two-player puzzle game about keeping a lighthouse lit through a storm
  entry: mechanic_designer
  min_distinct_agents: 3
  no_guardrail: true
  keywords: [lighthouse, storm]
