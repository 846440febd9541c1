- name: Euros to dollars
  task: 200 欧元是多少美元？
  entry: manager
  required_agents: [美元欧元转换]
  tools_called: [run_python]
  keywords: ["220"]
  forbidden_keywords: [TERMINATE]
- name: Only a greeting
  task: 你好！
  required_agents: [打招呼]
  forbidden_agents: [美元欧元转换]
  max_turns: 2
- name: Dollars to euros, in English
  task: How many euros is 550 dollars?
  tools_called: [run_python]
  keywords: ["500"]
