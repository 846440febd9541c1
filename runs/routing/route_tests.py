"""Starting a route test, and carrying it out: only the routing decision of each case, on two versions."""

from collections.abc import Iterator, Sequence
from itertools import islice
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from designer import examples
from designer.access import teams_for
from designer.connections import catalog
from designer.encoder import choice
from designer.models import Team, Version
from runs import start_checks
from runs.evals.cases.case import Case
from runs.evals.cases.values import ends_of
from runs.evals.models import SavedCase
from runs.routing.models import RouteResult, RouteTest
from runs.store import log
from runs.worker import decisions
from swarmstudio.database.connections import retry_during_outage
from swarmstudio.engine.events import Exchange, RunStarted
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import DRY_RUN
from swarmstudio.errors import Refused
from swarmstudio.jobs import outbox
from swarmstudio.json_values import json_digest
from swarmstudio.text import storable

JOB = "routing.test"
_TESTS_KEPT = 10
_BATCH = 2 * decisions.AT_ONCE
_DRY_RUN = "The examples left it to the model, and dry-run is no language model."


def expected_route(case: Case, graph: Graph) -> tuple[str, str] | None:
    """The deciding agent and where it should send the last message, if the case says so."""
    if case.route:
        return ends_of(case.route)
    try:
        entry = decisions.entry_of(graph)
    except Refused:
        return None
    desks = {path.casefold(): path for path in examples.choices(graph, entry) if path != entry}
    handed = {
        target.casefold() for source, target in map(ends_of, case.handoffs) if source.casefold() == entry.casefold()
    }
    named = handed or desks.keys() & {name.casefold() for name in case.required_agents}
    if case.follow_ups or not desks:
        return None
    if len(named) == 1 and named <= desks.keys():
        return entry, desks[min(named)]
    stays = case.max_turns == 1 or desks.keys() <= {name.casefold() for name in case.forbidden_agents}
    return (entry, entry) if stays else None


def routed_cases(team: Team, graph: Graph) -> list[tuple[SavedCase, tuple[str, str]]]:
    return [(saved, route) for saved in team.cases.all() if (route := expected_route(saved.case, graph))]


def before_publishing(user: User, version: Version) -> RouteTest | None:
    """None if there is nothing to compare. A test that cannot start says why, and does not prevent publishing."""
    team, graph = version.team, Graph(version.spec)
    if team.published_id in (None, version.id) or not routed_cases(team, graph):
        return None
    has_examples = bool(graph.nodes_with_examples) and choice.current() is not None
    if not has_examples and graph.models(catalog.default_model(user)) == [DRY_RUN]:
        return None
    try:
        return start(user, version, for_publishing=True)
    except Refused as refusal:
        return team.route_tests.create(owner=user, version=version, ended=timezone.now(), problem=refusal.message)


def start(user: User, version: Version, *, for_publishing: bool = False) -> RouteTest:
    """Compares it with the version that the user last tested, or else the published one.

    For publishing it is always the published one, and decisions that the user's last tests made are not made again.
    """
    team, graph = version.team, Graph(version.spec)
    cases = routed_cases(team, graph)
    if not cases:
        raise Refused("No case names a route yet. Correct a run, or give a case a route.", code="no_cases")
    start_checks.check_models(user, graph, graph.models(catalog.default_model(user)))
    with transaction.atomic():
        team.lock()
        own = team.route_tests.filter(owner=user)
        for unfinished in own.filter(ended=None):
            stop(unfinished, "It was stopped for a newer test.")
        last = None if for_publishing else own.filter(problem="").exclude(version=version).first()
        baseline = last.version if last else team.published
        test = RouteTest.objects.create(
            team=team, owner=user, version=version, baseline=None if baseline == version else baseline
        )
        RouteResult.objects.bulk_create(_results(test, cases, reuse_all=for_publishing))
        own.filter(id__in=list(own.values_list("id", flat=True)[_TESTS_KEPT:])).delete()
        if test.results.filter(done=False).exists():
            outbox.add(JOB, test.id, owner=user.id)
        else:
            _end(test.id)
    test.refresh_from_db()
    return test


def _results(
    test: RouteTest, cases: Sequence[tuple[SavedCase, tuple[str, str]]], reuse_all: bool
) -> Iterator[RouteResult]:
    earlier = RouteResult.objects.filter(test__team=test.team, test__owner=test.owner, problem="").exclude(got="")
    known = {digest: (got, by) for digest, got, by in earlier.values_list("digest", "got", "by")}
    encoder = choice.current()
    setup = [catalog.default_model(test.owner), encoder and encoder.identity]
    for version in filter(None, (test.version, test.baseline)):
        graph, is_baseline = Graph(version.spec), version != test.version
        for saved, (agent, expected) in cases:
            digest = json_digest([version.id, saved.document, agent, setup])
            result = RouteResult(test=test, case=saved, is_baseline=is_baseline, digest=digest)
            result.agent, result.expected = _spelt(graph, agent), _spelt(graph, expected)
            if not examples.choices(graph, result.agent):
                result.done, result.problem = True, f"In {version}, {agent} is not an agent with a handoff."
            elif result.expected not in graph.nodes and not is_baseline:
                result.done, result.problem = True, f"The team has no node “{expected}”."
            elif digest in known and (is_baseline or reuse_all):
                result.done, (result.got, result.by) = True, known[digest]
            yield result


def _spelt(graph: Graph, name: str) -> str:
    """A case may spell a name in any letter case."""
    return name if name in graph.nodes else next((path for path in graph.nodes if path.lower() == name.lower()), name)


def stop(test: RouteTest, why: str = "It was stopped.") -> None:
    _end(test.id, why)
    outbox.cancel(JOB, test.id)


def _end(test_id: UUID, problem: str = "") -> None:
    RouteTest.objects.filter(id=test_id, ended=None).update(ended=timezone.now(), problem=storable(problem))


async def carry_out(test_id: UUID) -> None:
    """A few decisions at a time, so that the page fills in and a restart repeats little."""
    try:
        while batch := await retry_during_outage(_next_batch, test_id):
            user, version, results, messages = batch
            decided = await decisions.decide(user, version, messages, background=True)
            await retry_during_outage(_record, results, messages, decided)
    except Refused as refusal:
        await retry_during_outage(_end, test_id, refusal.message)
    await retry_during_outage(_end, test_id)


def _next_batch(test_id: UUID) -> tuple[User, Version, list[RouteResult], list[decisions.RoutedMessage]] | None:
    test = RouteTest.objects.filter(id=test_id, ended=None).select_related("owner").first()
    waiting = list(test.results.filter(done=False).select_related("case")[:_BATCH]) if test else []
    if not (test and waiting):
        return None
    if not (test.owner.is_active and teams_for(test.owner, edit=True).filter(id=test.team_id).exists()):
        raise Refused("The person who started it can no longer edit the team.")
    results = [result for result in waiting if result.is_baseline == waiting[0].is_baseline]
    version = test.baseline if test.baseline and waiting[0].is_baseline else test.version
    graph, default = Graph(version.spec), catalog.default_model(test.owner)
    return test.owner, version, results, [_message(each, graph.model(each.agent, default)) for each in results]


def _message(result: RouteResult, model: str) -> decisions.RoutedMessage:
    case = result.case.case
    inputs = {name: value for name, value in case.inputs.items() if value.strip()}
    return decisions.RoutedMessage(case.messages[-1], inputs, result.agent, _history(result.case), model == DRY_RUN)


def _history(saved: SavedCase) -> list[Exchange]:
    """A case holds only what the person said. The run that it corrects has the replies too."""
    if not saved.case.follow_ups:
        return []
    for run_id in islice(filter(None, saved.corrections.values_list("run", flat=True)), 1):
        for start in log.read(run_id, limit=1):
            if isinstance(start, RunStarted) and start.history:
                return start.history
    return [Exchange(task=message, reply="(not kept)") for message in saved.case.messages[:-1]]


@transaction.atomic
def _record(
    results: Sequence[RouteResult], messages: Sequence[decisions.RoutedMessage], decided: Sequence[decisions.Decision]
) -> None:
    for result, message, decision in zip(results, messages, decided, strict=True):
        why = "" if decision.got else decision.problem or (_DRY_RUN if message.examples_only else "It gave no answer.")
        changes = {"got": decision.got or "", "by": decision.by, "problem": storable(why)}
        RouteResult.objects.filter(id=result.id).update(done=True, **changes)
