- name: Order, then a fault, then a complaint
  task: Where is my order 10482?
  follow_ups:
    - The headphones have arrived, but they will not pair with my phone.
    - That did not help, and it is the second faulty pair. I want to complain.
  entry: order
  required_agents: [order, tech, complaint]
  tools_called: [query_order, create_ticket]
  keywords: [T-2041]
- name: Approved refund
  task: Please refund order 10482. I ordered the wrong colour.
  answers: ["yes"]
  tools_called: [apply_refund]
  forbidden_agents: [tech]
  keywords: [refund]
