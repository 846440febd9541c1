"""Run a team in your own process, with no studio and no database.

from swarmstudio import sdk

result = sdk.run("team.yaml", "Find me a flight to Oslo.", model="ollama/llama3.2", tools=[search_flights])
"""

from swarmstudio.engine.ports import ToolError
from swarmstudio.errors import Refused
from swarmstudio.sdk.calls import aresume, arun, resume, run, stream
from swarmstudio.sdk.execution import Result, TextChunk
from swarmstudio.sdk.streaming import RunStream
from swarmstudio.tools.supplies import SecretValue

__all__ = [
    "Refused",
    "Result",
    "RunStream",
    "SecretValue",
    "TextChunk",
    "ToolError",
    "aresume",
    "arun",
    "resume",
    "run",
    "stream",
]
