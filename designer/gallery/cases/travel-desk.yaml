- name: Flight and hotel
  task: Find me a flight from Beijing to Tokyo, and a hotel there.
  entry: general
  required_agents: [flight, hotel]
  tools_called: [search_flights, search_hotels]
  keywords: [Garden Inn]
- name: Hotel only
  task: Which hotels are there in Kyoto?
  handoffs: [general -> hotel]
  forbidden_agents: [flight]
  keywords: [Garden Inn]
- name: Books the chosen flight
  task: Which flights go from Shanghai to Seoul?
  follow_ups: [Book MU456 for me.]
  tools_called: [search_flights, book_flight]
  keywords: [TD4821]
- name: No specialist needed
  task: What is the best season to see Kyoto?
  forbidden_agents: [flight, hotel]
  max_turns: 1
