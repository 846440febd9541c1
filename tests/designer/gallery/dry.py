from swarmstudio.engine import teamfile
from swarmstudio.engine.graph import Graph
from swarmstudio.providers.dry_run.model import DryRun
from swarmstudio.tools.supplies import Supplies
from swarmstudio.tools.toolbox import open_toolbox
from tests.engine.script import play


class EmptyLibrary:
    async def search(self, collection, query):
        return []


async def dry_run(document):
    """Runs a team under `dry-run` to its end, agreeing to whatever it asks."""
    team = teamfile.parse(document)
    graph = Graph(team)
    async with open_toolbox(Supplies(library=EmptyLibrary()), dry_run=True) as toolbox:
        inputs = dict.fromkeys(graph.inputs, "something")
        run = await play(team, None, model=DryRun(graph, seconds_per_word=0), toolbox=toolbox, inputs=inputs)
        while run.summary.status == "waiting":
            asked = run.summary.pending[0]
            answer = {"approve": True} if asked["kind"] == "approval" else {"text": (asked["choices"] or ["ok"])[0]}
            await run.answer(**answer)
    return run
