"""Examples to copy for one team. Its names and texts are quoted for the language that they stand in."""

import json
import shlex
from dataclasses import dataclass

from designer import gallery
from designer.models import Team


@dataclass(frozen=True)
class Example:
    key: str
    title: str
    about: str
    code: str


def for_team(team: Team, address: str) -> list[Example]:
    template = gallery.find(team.template)
    task = template.task if template else "Your task here"
    asked = team.published_inputs
    inputs = {name: (template.inputs.get(name) if template else None) or about or name for name, about in asked.items()}
    return [
        _openai(team, address, task, inputs),
        _curl(team, address, task, inputs),
        _polling(team, address, task, inputs),
        _sdk(task, inputs),
        _command(task, inputs),
    ]


def _run_body(team: Team, task: str, inputs: dict[str, str]) -> dict[str, object]:
    return {"team": team.slug_or_id, "task": task} | ({"inputs": inputs} if inputs else {})


def _openai(team: Team, address: str, task: str, inputs: dict[str, str]) -> Example:
    extra = f"\n    extra_body={ {'inputs': inputs}!r}," if inputs else ""
    code = f"""\
import os
from openai import OpenAI

client = OpenAI(
    base_url="{address}/v1",
    api_key=os.environ["SWARMSTUDIO_TOKEN"],
)
reply = client.chat.completions.create(
    model="{team.slug_or_id}",
    messages=[{{"role": "user", "content": {task!r}}}],{extra}
)
print(reply.choices[0].message.content)"""
    return Example(
        "openai", "Python: the team as a model", "Any OpenAI client works. The reply is the team's output.", code
    )


def _curl(team: Team, address: str, task: str, inputs: dict[str, str]) -> Example:
    body = shlex.quote(json.dumps(_run_body(team, task, inputs), ensure_ascii=False))
    code = f"""\
curl {shlex.quote(f"{address}/api/v1/runs")} \\
  -H "Authorization: Bearer $SWARMSTUDIO_TOKEN" \\
  -H "Content-Type: application/json" \\
  -d {body}"""
    return Example("curl", "curl", "Answers at once with the run. Read it again at /api/v1/runs/ID.", code)


def _polling(team: Team, address: str, task: str, inputs: dict[str, str]) -> Example:
    code = f"""\
import os, time
import httpx

headers = {{"Authorization": "Bearer " + os.environ["SWARMSTUDIO_TOKEN"]}}
api = httpx.Client(base_url="{address}/api/v1", headers=headers)
body = {_run_body(team, task, inputs)!r}
run = api.post("/runs", json=body).raise_for_status().json()
while run["status"] in ("queued", "running"):
    time.sleep(1)
    run = api.get("/runs/" + run["id"]).raise_for_status().json()
print(run["status"], run["node_history"], run["output"], sep="\\n")"""
    return Example(
        "python", "Python: the REST API", "For the route that the run took, threads, answers and forks.", code
    )


def _sdk(task: str, inputs: dict[str, str]) -> Example:
    given = f"\n    inputs={inputs!r}," if inputs else ""
    code = f"""\
from swarmstudio import sdk

result = sdk.run(
    "team.yaml",
    {task!r},{given}
    model="dry-run",  # or a real one, such as "ollama/llama3.2"
    tools=[],  # functions that replace tools of the same name
)
print(result.status, result.node_history, result.output, sep="\\n")"""
    about = "Export the team as team.yaml. It runs in your own process, with no studio and no token."
    return Example("sdk", "Python: in your own program", about, code)


def _command(task: str, inputs: dict[str, str]) -> Example:
    options = [word for name, value in inputs.items() for word in ("--input", f"{name}={value}")]
    about = "Export the team as team.yaml, then run it in a terminal. Add --json for a script."
    return Example(
        "command", "The command line", about, shlex.join(["swarmstudio", "run", "team.yaml", task, *options])
    )
