"""Running a team with no store and no worker, on the same driver as any run."""

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.ports import World
from swarmstudio.engine.runner import driver
from swarmstudio.engine.runner.journal import now
from swarmstudio.engine.state import fold
from swarmstudio.engine.state.records import State


async def run(graph: Graph, start: ev.RunStarted, world: World) -> State:
    """Until it ends or waits for a person. `world.append` gets every event, the first too."""
    first = ev.stamp(start, 1, now())
    await world.append([first])
    state = fold.fold([first])
    await driver.drive(graph, state, world)
    return state
