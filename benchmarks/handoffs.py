"""CPU and bytes for each handoff of a ring of five agents, against the bare `openai` client and, if given, peers.

Our figure is the whole studio process: the request that starts the run, storing every event, and feeding one viewer.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from openai import AsyncOpenAI

from benchmarks.rig.ring_server import AGENTS
from benchmarks.rig.studio import TASK, Rig, prompt, rig, serving

# The folder's venv, its script, and that script's variant.
PEERS = [
    ("oa", "floors.py", "floor_openai_raw"),
    ("strands", "peer_strands.py", "strands"),
    ("oa", "peer_agents_sdk.py", "agents_sdk"),
    ("lg", "peer_langgraph.py", "langgraph_memory"),
    ("lg", "peer_langgraph.py", "langgraph_sqlite"),
    ("ag", "peer_autogen.py", "autogen"),
]
PEER_SECONDS = 100


async def bare_turn(client: AsyncOpenAI, model: str, agent: str, history: list[Any]) -> tuple[str, dict[str, str]]:
    schema = {"type": "object", "properties": {"message": {"type": "string"}}}
    tools = [
        {"type": "function", "function": {"name": f"transfer_to_{to}", "description": to, "parameters": schema}}
        for to in AGENTS
        if to != agent
    ]
    body = {"messages": [{"role": "system", "content": prompt(agent)}, *history], "tools": tools}
    text, call = "", {"name": "", "arguments": ""}
    create = client.chat.completions.with_streaming_response.create
    async with create(model=model, messages=[], stream=True, extra_body=body) as response:
        async for line in response.iter_lines():
            for choice in json.loads(line[6:])["choices"] if line.startswith("data: {") else ():
                text += choice["delta"].get("content", "")
                for part in choice["delta"].get("tool_calls", ()):
                    call = {key: value + part["function"].get(key, "") for key, value in call.items()}
    return text, call


async def bare(client: AsyncOpenAI, handoffs: int) -> float:
    """The floor: the client's raw stream and a growing history, with nothing stored or shown."""
    began, agent = time.process_time(), AGENTS[0]
    history: list[Any] = [{"role": "user", "content": TASK}]
    for lap in range(handoffs + 1):
        text, call = await bare_turn(client, f"ring-{handoffs}-0", agent, history)
        assert bool(call["name"]) == (lap < handoffs)
        agent = call["name"].removeprefix("transfer_to_")
        calls = [{"id": f"call_{lap}", "type": "function", "function": call}]
        history.append({"role": "assistant", "content": text, "tool_calls": calls})
        history.append({"role": "tool", "tool_call_id": f"call_{lap}", "content": f"Transferred to {agent}."})
    return (time.process_time() - began) * 1000 / handoffs


async def ours(studio: Rig, handoffs: int, as_a_page: bool) -> float:
    began = studio.cpu_seconds()
    run = await studio.start(handoffs)
    await studio.watch(run, as_a_page)
    spent = studio.cpu_seconds() - began
    await studio.finished(run, handoffs)
    return spent * 1000 / handoffs


async def compare(handoffs: int, passes: int) -> None:
    async with rig() as studio, AsyncOpenAI(base_url=studio.model_url, api_key="none") as client:
        await bare(client, 10)
        before = studio.stored_bytes()
        # By turns, so that a change in the machine's load falls on all three alike.
        rounds = [
            (await bare(client, handoffs), await ours(studio, handoffs, False), await ours(studio, handoffs, True))
            for _ in range(passes)
        ]
        stored = (studio.stored_bytes() - before) / (2 * passes)
    floor, *figures = map(statistics.median, zip(*rounds, strict=True))
    print(f"  {'bare client':<32}{floor:6.1f}")
    for viewer, figure in zip(("a program", "the run page"), figures, strict=True):
        print(f"  {f'Swarm Studio, to {viewer}':<32}{figure:6.1f}  ({figure / floor:.2f} × the bare client)")
    print(f"  stored for each run: {stored / 1000:,.0f} kB")


def measure_peers(folder: Path, venvs: Path, handoffs: int, passes: int) -> None:
    with serving(folder / "mock.py") as port:
        for venv, script, variant in PEERS:
            python, size = venvs / venv / "bin" / "python", [f"--handoffs={handoffs}", f"--runs={passes}"]
            try:
                found = subprocess.check_output(
                    [python, "-B", folder / script, variant, *size],
                    env=os.environ | {"MOCK_PORT": str(port)},
                    timeout=PEER_SECONDS,
                )
                print(f"  {variant:<32}{json.loads(found)['cpu_ms_per_handoff']:6.1f}")
            except subprocess.TimeoutExpired:
                print(f"  {variant:<32}not finished in {PEER_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--handoffs", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--peers", type=Path, nargs=2, metavar=("SCRIPTS", "VENVS"), help="two folders")
    options = parser.parse_args()
    for handoffs in options.handoffs:
        passes = 5 if handoffs <= 100 else 1
        print(f"CPU milliseconds for each of {handoffs} handoffs (median of {passes}; load {os.getloadavg()[0]:.1f})")
        asyncio.run(compare(handoffs, passes))
        if options.peers:
            measure_peers(*options.peers, handoffs, passes)


if __name__ == "__main__":
    main()
