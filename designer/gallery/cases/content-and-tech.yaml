- name: Article and code
  task: Write a short blog post about palindromes, and a tested Python function is_palindrome to go with it.
  entry: supervisor
  required_agents: [content/writer, content/reviewer, tech/coder, tech/tester]
  no_guardrail: true
  keywords: [palindrome, def is_palindrome]
- name: Code only
  task: Write a tested Python function count_vowels.
  required_agents: [tech/coder]
  forbidden_agents: [content]
  keywords: [def count_vowels]
