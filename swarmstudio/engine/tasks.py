"""Whether a task and its inputs can start a run. Each check raises Refused, naming the cause."""

from collections.abc import Mapping

from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import MAX_TASK_BYTES
from swarmstudio.errors import Refused


def check_size(task: str, inputs: Mapping[str, str]) -> None:
    if not task.strip():
        raise Refused("The task is empty. Say what the team should do.", code="empty_task")
    for what, text in (("A task", task), ("The inputs", "".join([*inputs, *inputs.values()]))):
        if len(text) > MAX_TASK_BYTES or len(text.encode(errors="replace")) > MAX_TASK_BYTES:
            raise Refused(f"{what} can be at most 1 MB.", 413, "too_large")


def check_inputs(graph: Graph, inputs: Mapping[str, str]) -> None:
    asked = graph.required_inputs
    missing = [f"{name} ({about})" if about else name for name, about in asked.items() if name not in inputs]
    if missing:
        raise Refused(f"This team needs a value for: {'; '.join(missing)}.", code="missing_input")
