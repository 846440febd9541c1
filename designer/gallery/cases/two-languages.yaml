- name: Spanish is passed on
  task: Hola, ¿cómo estás? ¿Cuál es la capital de Perú?
  entry: English Agent
  handoffs: [English Agent -> Spanish Agent]
  keywords: [Lima]
- name: English stays
  task: Hello! What is the capital of Peru?
  forbidden_agents: [Spanish Agent]
  keywords: [Lima]
