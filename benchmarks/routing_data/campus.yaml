name: Campus help
settings: {temperature: 0, max_tokens: 80}
nodes:
  reception:
    prompt: You are a university's reception. Hand each request to the office that deals with it. Reply to greetings and thanks yourself.
  it: {description: "Computers, networks, logins and software.", prompt: You are the IT office.}
  housing: {description: "Dorms, rooms and repairs.", prompt: You are the housing office.}
  fees: {description: "Tuition, payments and financial aid.", prompt: You are the fees office.}
  exams: {description: "Exams, grades and coursework.", prompt: You are the exams office.}
  health: {description: "Illness, injuries and counselling.", prompt: You are the health centre.}
edges:
  - {from: reception, to: it, when: It is about technology.}
  - {from: reception, to: housing, when: It is about where the student lives.}
  - {from: reception, to: fees, when: It is about money.}
  - {from: reception, to: exams, when: It is about exams or grades.}
  - {from: reception, to: health, when: It is about health.}
