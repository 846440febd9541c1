- name: Two look-ups
  task: Which city does the desk lamp ship from, and how long does it take?
  tools_called: [look_up_product, look_up_supplier]
  max_turns: 1
  keywords: [Porto, "6"]
- name: One look-up
  task: What does the office chair cost?
  tools_called: [look_up_product]
  keywords: ["210"]
