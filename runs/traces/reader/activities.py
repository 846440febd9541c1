"""Which agent did what, and in what order. The spans that would say may not have arrived, or may never be made."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

from runs.traces.reader import conventions
from runs.traces.reader.conventions import ModelSpan, ToolSpan
from runs.traces.reader.spans import ReceivedSpan, list_in, name_in
from runs.traces.team_graph import UNNAMED
from swarmstudio.engine.ports import Usage
from swarmstudio.text import as_text

# So many agents at once may have asked for a handoff that has not yet begun.
_SIDE_BY_SIDE = 100


@dataclass
class Passing:
    """A handoff that an agent asked for."""

    to: str
    message: str = ""
    tool: str = ""  # what the model called
    is_certain: bool = False  # and not merely a tool with a name like a handoff's


@dataclass
class OwnTurn:
    """What the spans of our own engine say of a turn."""

    number: int
    kind: str
    via: str
    outcome: str
    after: list[int]
    caller: int | None


@dataclass(eq=False)
class Activity:
    """One agent at work, from getting control to giving it up."""

    name: str
    start: int
    end: int
    work: "list[Work]" = field(default_factory=list)
    span: ReceivedSpan | None = None  # none while only the spans inside it have arrived
    own: OwnTurn | None = None
    passing: Passing | None = None
    hands_to: "Activity | None" = None

    @property
    def replies(self) -> list[ModelSpan]:
        return [work for work in self.work if isinstance(work, ModelSpan)]

    @property
    def has_ended(self) -> bool:
        return self.own.outcome not in ("", "delegated") if self.own else self.span is not None


@dataclass(eq=False)
class Delegation:
    """Agents that worked for another, one after the other."""

    start: int
    end: int
    chain: list[Activity]
    tool: ToolSpan | None = None  # that they worked inside


Work = ModelSpan | ToolSpan | Delegation
Found = Work | Activity


def activities_in(tops: list[ReceivedSpan]) -> list[Activity]:
    """Those that no other agent delegated to, by their start."""
    return _in_order(_found_in(tops), UNNAMED)


def everyone(activities: list[Activity]) -> Iterator[Activity]:
    for activity in activities:
        yield activity
        for work in activity.work:
            if isinstance(work, Delegation):
                yield from everyone(work.chain)


def link(activities: list[Activity], is_over: bool) -> None:
    """Finds the handoffs, and takes the tools that made them out of their agents' work."""
    waiting: list[tuple[Activity, list[Passing]]] = []
    for activity in activities:
        for earlier, asked in reversed(waiting):
            if passing := _passing_to(activity, earlier, asked):
                waiting.remove((earlier, asked))
                _hand_off(earlier, passing, activity)
                break
        if (asked := list(_passings(activity))) or (activity.own and activity.own.outcome == "handoff"):
            waiting = [*waiting[-_SIDE_BY_SIDE:], (activity, asked)]
    for activity, asked in waiting:
        if not asked or activity is not activities[-1]:
            continue
        if (
            activity.own.outcome == "handoff"
            if activity.own
            else asked[0].is_certain or (not is_over and _ends_with_it(activity))
        ):
            _hand_off(activity, asked[0], None)
    for work in (work for activity in activities for work in activity.work if isinstance(work, Delegation)):
        link(work.chain, True)


def _found_in(spans: list[ReceivedSpan]) -> list[Found]:
    found: list[Found] = []
    waiting = spans[::-1]
    while waiting:
        span = waiting.pop()
        match conventions.role_of(span):
            case None:
                waiting += reversed(span.children)
            case "model":
                found += _model(conventions.model_use(span), _found_in(span.children))
            case "tool":
                found += _tool(conventions.tool_use(span), _found_in(span.children))
            case role:
                found += _agent(span, _found_in(span.children), must_call_a_model=role == "node")
    return sorted(found, key=lambda each: each.start)


def _model(use: ModelSpan, inside: list[Found]) -> list[Found]:
    """A framework and its model's client may each make a span of one call, which must count once."""
    calls = [each for each in inside if isinstance(each, ModelSpan)]
    if len(calls) != 1:
        return inside if calls else [use, *inside]
    inner = calls[0]
    lacking = {each.name: getattr(use, each.name) for each in fields(use) if not getattr(inner, each.name)}
    if not (inner.reply.text or inner.reply.calls):
        lacking["reply"] = use.reply
    if inner.usage == Usage():
        lacking["usage"] = use.usage
    return [replace(inner, **lacking) if each is inner else each for each in inside]


def _tool(use: ToolSpan, inside: list[Found]) -> list[Found]:
    """A tool with a model or an agent inside it is a delegate."""
    if all(isinstance(each, ToolSpan) for each in inside):
        return [use, *(each for each in inside if isinstance(each, ToolSpan) and each.name != use.name)]
    for each in inside:
        if isinstance(each, ModelSpan | ToolSpan) and each.agent == use.agent:
            each.agent = ""
    return [Delegation(use.start, use.end, _in_order(inside, use.name), use)]


def _agent(span: ReceivedSpan, inside: list[Found], must_call_a_model: bool) -> list[Found]:
    named, own = conventions.agent_named(span), _own_turn(span)
    if must_call_a_model and not any(isinstance(each, ModelSpan) for each in inside):
        return inside
    if inside and all(isinstance(each, Activity) for each in inside):  # a swarm, a crew or a graph
        return inside
    if not (inside or named or span.parent_id or conventions.answered(span)):
        return []
    name = named or conventions.title_of(span) or UNNAMED
    activity = Activity(name if own else _as_node(name), span.start, span.end, span=span, own=own)
    after: list[Found] = []
    while inside and isinstance(inside[-1], Activity):
        after.insert(0, inside.pop())
    activity.work = [_as_work(each) for each in inside]
    # In some frameworks, the span of the agent that is handed to is inside that of the one that hands off.
    if after and isinstance(after[0], Activity) and _passing_to(after[0], activity, list(_passings(activity))):
        return [activity, *after]
    activity.work += map(_as_work, after)
    return [activity]


def _as_work(found: Found) -> Work:
    return Delegation(found.start, found.end, [found]) if isinstance(found, Activity) else found


def _as_node(name: str) -> str:
    """A slash would make it the member of a nested team, and END is no node."""
    return "End" if name == "END" else name.replace("/", "-")


def _own_turn(span: ReceivedSpan) -> OwnTurn | None:
    number = span.attributes.get("swarmstudio.turn")
    if not isinstance(number, int):
        return None
    kind, via, outcome = (span.text(f"swarmstudio.turn.{name}") for name in ("kind", "via", "outcome"))
    after = [turn for turn in list_in(span.first("swarmstudio.turn.after")) if isinstance(turn, int)]
    return OwnTurn(number, kind, via, outcome, after, span.count("swarmstudio.turn.caller"))


def _in_order(found: list[Found], unnamed: str) -> list[Activity]:
    """Work that is in no agent's span joins the agent before it, or else begins another."""
    activities: list[Activity] = []
    for each in found:
        last = activities[-1] if activities else None
        if isinstance(each, Activity):
            if last and last.name == each.name and _is_back_from_a_tool(last, each):
                last.work += each.work
                last.end, last.span = each.end, each.span
            else:
                activities.append(each)
            continue
        if not (last and _is_part_of(last, each)):
            asked = next(_passings(last), None) if last else None
            name = _agent_of(each) or (_as_node(asked.to) if asked else _as_node(unnamed))
            activities.append(last := Activity(name, each.start, each.end))
        last.work.append(each)
        last.end = max(last.end, each.end)
    return activities


def _agent_of(work: Work) -> str:
    use = work.tool if isinstance(work, Delegation) else work
    return _as_node(use.agent) if use else ""


def _is_back_from_a_tool(last: Activity, activity: Activity) -> bool:
    """In a graph, a node that runs tools comes between two spans of the agent that called them."""
    if last.own or not last.work or isinstance(last.work[-1], ModelSpan):
        return False
    return last.end <= activity.start and (last.span is None or last.span.end <= last.work[-1].start)


def _is_part_of(last: Activity, work: Work) -> bool:
    latest = next((each for each in reversed(last.work) if isinstance(each, ModelSpan)), None)
    tool = work.tool if isinstance(work, Delegation) else work
    if isinstance(tool, ToolSpan) and latest and any(call.name == tool.name for call in latest.reply.calls):
        return True
    if _agent_of(work) not in ("", last.name):
        return False
    if last.span:
        return work.start < last.span.end or (work.start >= last.end > last.span.end and bool(_agent_of(work)))
    if not isinstance(work, ModelSpan) or latest is None or _agent_of(work):
        return True
    # An agent may say a last word after it has handed off, under the same prompt.
    prompt = conventions.last_said(work.sent, "system")
    is_same = bool(prompt) and prompt == conventions.last_said(latest.sent, "system")
    return is_same or next(_passings(last), None) is None


def _passings(activity: Activity) -> Iterator[Passing]:
    """The latest first. One whose tool failed did not happen."""
    failed: set[str] = set()
    for work in reversed(activity.work):
        if isinstance(work, ToolSpan) and work.error:
            failed.add(work.name)
        elif isinstance(work, ToolSpan) and (to := work.passes_to or conventions.target_of(work.name, work.arguments)):
            is_certain = bool(work.passes_to) or "agent_name" in work.arguments
            yield Passing(to, as_text(work.arguments.get("message")), work.name, is_certain)
        elif isinstance(work, ModelSpan):
            for call in work.reply.calls:
                if call.name not in failed and (to := conventions.target_of(call.name, call.arguments)):
                    yield Passing(to, as_text(call.arguments.get("message")), call.name, "agent_name" in call.arguments)


def _passing_to(activity: Activity, earlier: Activity, asked: list[Passing]) -> Passing | None:
    if activity.own and earlier.own:
        if activity.own.via not in ("", "handoff") or activity.own.after not in ([], [earlier.own.number]):
            return None
        if earlier.own.outcome != "handoff":
            return None
        named = (passing for passing in asked if is_same_name(passing.to, activity.name.rpartition("/")[2]))
        return next(named, asked[0] if asked else Passing(activity.name))
    matching = [passing for passing in asked if is_same_name(passing.to, activity.name)]
    return max(matching, key=lambda passing: len(passing.message), default=None)


def _hand_off(activity: Activity, passing: Passing, to: Activity | None) -> None:
    def makes_it(work: Work) -> bool:
        if not isinstance(work, ToolSpan) or work.error:
            return False
        return is_same_name(work.passes_to or conventions.target_of(work.name, work.arguments), passing.to)

    activity.work = [work for work in activity.work if not makes_it(work)]
    activity.passing, activity.hands_to = passing, to
    if to:
        activity.end = min(activity.end, to.start)


def _ends_with_it(activity: Activity) -> bool:
    """An agent that went on after the call had used an ordinary tool."""
    replies = activity.replies
    return not replies or any(conventions.target_of(call.name, call.arguments) for call in replies[-1].reply.calls)


def is_same_name(written: str, name: str) -> bool:
    """In a tool's name, an agent's is lower-cased and its spaces are replaced."""
    return bool(written) and _letters(written) == _letters(name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name_in(name).casefold()) or name
