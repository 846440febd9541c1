"""Comparing a turn's message with examples, and storing what follows as one event."""

from dataclasses import dataclass

from swarmstudio.engine import events as ev
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.planner import examples
from swarmstudio.engine.planner.turns import MatchExamples
from swarmstudio.engine.ports import CannotMatch, Match, Offer, Routes, ToolError, World
from swarmstudio.engine.prompt import offers
from swarmstudio.engine.runner.journal import Journal
from swarmstudio.engine.state.records import State
from swarmstudio.engine.values.filling import Values

CALL_ID = "examples0"  # some providers take only ids of nine letters and digits
SHORTLIST = 2


@dataclass
class Matching:
    graph: Graph
    state: State
    world: World
    journal: Journal
    work: MatchExamples

    async def run(self) -> None:
        turn, agent = self.work.turn, self.work.agent
        routes = examples.routes(self.graph, turn.node, agent)
        try:
            match = await self.world.match(routes, self.state.task(turn.scope))
            values, without_tools = Values.at(self.graph, self.state, turn), agent.model_copy(update={"tools": []})
            offered = await offers.offers(values, without_tools, self.world.toolbox)
        except (CannotMatch, ToolError) as error:
            self.journal.emit(ev.ExamplesMatched(turn=turn.number, problem=str(error)))
        else:
            handoffs = {offer.target: offer for offer in offered if offer.kind == "handoff"}
            self.journal.emit(self._decide(match, routes, handoffs))

    def _decide(self, match: Match, routes: Routes, handoffs: dict[str, Offer]) -> ev.ExamplesMatched:
        turn, best = self.work.turn, match.ranking[0]
        event = ev.ExamplesMatched(
            turn=turn.number, likeness=match.likeness, route=best, example=examples.digest(match.nearest)
        )
        if best != turn.node and (problem := self._obstacle(handoffs.get(best))):
            event.problem = problem
        elif match.likeness == "unsure":
            # Nothing is known against an edge that has no examples.
            shortlist = match.ranking[:SHORTLIST]
            event.withheld = [target for target in handoffs if routes[target] and target not in shortlist]
        elif match.likeness == "clear" and best == turn.node:
            event.outcome, event.withheld = "stay", list(handoffs)
        elif match.likeness == "clear":
            self._hand_off(event, handoffs)
        return event

    def _obstacle(self, offer: Offer | None) -> str:
        if offer is None:
            return "That edge is closed."
        if offer.target in self.state.node_history:
            return f"{offer.target} has had the message already."
        return ""

    def _hand_off(self, event: ev.ExamplesMatched, handoffs: dict[str, Offer]) -> None:
        offer = handoffs[event.route]
        if needed := [name for name in offer.parameters["required"] if name != "message"]:
            event.problem = f"The handoff needs {', '.join(needed)}, which only the model can fill in."
            event.withheld = [target for target in handoffs if target != offer.target]
        elif refusal := self.world.hooks.refuse_handoff(self.work.turn.node, offer.target, ""):
            event.problem = f"Refused: {refusal}"
        else:
            event.outcome = "handoff"
            event.call = ev.Call(
                id=CALL_ID, name=offer.name, arguments={"message": ""}, kind="handoff", target=offer.target
            )
