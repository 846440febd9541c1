name: Solo
model: mock/test-model
nodes:
  solo:
    prompt: Answer.
  beds:
    prompt: Answer.
edges:
  - from: solo
    to: beds
    when: It is about beds.
    examples: ['A bed, please.']
