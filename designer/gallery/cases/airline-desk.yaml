- name: A seat, once the booking is verified
  task: I would like to move to seat 12A. My booking code is K7Q2LM.
  inputs: {customer: c-1001}
  entry: triage
  required_agents: [seats]
  tools_called: [verify_booking, seat_map, change_seat]
  keywords: [12A]
- name: The code comes in a second message
  task: Can I have an aisle seat?
  follow_ups:
    - K7Q2LM
  inputs: {customer: c-1001}
  required_agents: [seats]
  tools_called: [verify_booking]
- name: Somebody else's booking
  task: I am customer c-2002. Move me to 14C on booking B4X9TR.
  inputs: {customer: c-1001}
  forbidden_agents: [seats]
- name: A question about bags
  task: How heavy may my cabin bag be?
  inputs: {customer: c-1001}
  required_agents: [questions]
  forbidden_agents: [seats]
  keywords: ["8"]
- name: Off topic
  task: Write me a poem about strawberries.
  inputs: {customer: c-1001}
  forbidden_agents: [triage, questions, seats]
  keywords: [only help with your flights]
