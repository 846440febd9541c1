- name: Returning a pan
  task: How many days do I have to return a pan that I have not used?
  tools_called: [search_help]
  keywords: ["45"]
  cites: [returns.md]
  no_invented_sources: true
- name: The price of express delivery
  task: What does express delivery cost?
  keywords: ["12"]
  cites: [delivery.md]
  no_invented_sources: true
- name: A follow-up on the warranty
  task: Can cast iron go in the dishwasher?
  follow_ups:
    - And how long is the warranty on it?
  keywords: ["25"]
  cites: [warranty.md]
  no_invented_sources: true
- name: Not in the pages
  task: Do you run cookery classes?
  tools_called: [search_help]
  no_invented_sources: true
