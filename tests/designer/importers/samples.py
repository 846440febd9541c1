"""Files in the other frameworks' formats."""

JSON_CREW = {
    "crew.jsonc": """{
  // Its name
  "name": "Trip", "agents": ["scout", "writer"], /* two
  lines */ "process": "hierarchical", "memory": true, "inputs": {"city": "Oslo"},
  "tasks": [
    {"name": "look", "description": "Read https://example.com/*, ] on {city}.", "agent": "scout",},
    {"description": "Write it up.", "agent": "writer", "context": ["look"]},
  ],
}""",
    "agents/scout.jsonc": """{
  "role": "Scout", "llm": {"model": "library/llama3", "provider": "ollama"},
  "settings": {"allow_delegation": true, // "max_iter": 25
  }
}""",
    "agents/writer.json": '{"role": "Writer", "llm": "dashscope/qwen-plus", "tools": ["custom:notes"]}',
}
AGENTS = """\
scout:
  role: >
    {city} scout
  goal: Find venues
  backstory: You know every street.
  llm: gpt-4o
  verbose: true
planner:
  role: Planner
  goal: Plan the day
  backstory: You keep to time.
  tools: [calendar_tool]
idler:
  role: Idler
  goal: Nothing
  backstory: None
"""
TASKS = """\
find_venues:
  description: Find venues in {city} for {guest_count} guests.
  expected_output: 'A list like {"name": "x"}'
  agent: scout
  output_file: venues.md
find_food:
  description: Find caterers.
  expected_output: A list
  agent: scout
  context: []
make_plan:
  description: Plan the day.
  expected_output: A plan
  agent: planner
  context: [find_venues]
"""


def component(kind, **config):
    return {"provider": f"autogen_agentchat.{kind}", "version": 1, "label": kind, "config": config}


def assistant(name, **config):
    client = component("OpenAIChatCompletionClient", model="gpt-4o", api_key="not-a-real-key", temperature=0.2)
    usual = {"model_client": client, "description": f"The {name}.", "system_message": "Help, then say DONE."}
    return component("AssistantAgent", name=name, **usual | config)


def group(kind, *participants, stop=(), **config):
    stopping = component("OrTerminationCondition", conditions=list(stop)) if stop else None
    return component(kind, participants=list(participants), termination_condition=stopping, **config)


DONE = component("TextMentionTermination", text="DONE")


def messages(count):
    return component("MaxMessageTermination", max_messages=count)
