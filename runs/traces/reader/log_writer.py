"""Agents' work, told as the events that our engine would have stored for it.

Branches overlap in time, and an event names what the fold has made of those before it. So each thing that happens is
first planned for a moment, no earlier than what it follows from, and its events are made when all are in order.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, groupby
from typing import cast, get_args

from runs.traces.reader import conventions
from runs.traces.reader.activities import Activity, Delegation, Work, is_same_name
from runs.traces.reader.conventions import ModelSpan, ToolSpan
from runs.traces.reader.messages import SeenCall
from swarmstudio.engine import events as ev
from swarmstudio.engine.state import fold
from swarmstudio.text import as_text, storable

_EPOCH = datetime.fromtimestamp(0, UTC)
_CUT_OFF = ("length", "max_tokens", "max_output_tokens")
_MOST_JOINED = 100


@dataclass
class _Branch:
    """What is known of an activity only once the events before it have been made."""

    activity: Activity
    arrivals: list[int] = field(default_factory=list)
    onward: "list[_Branch]" = field(default_factory=list)
    turn: int = 0
    ended: int | None = None


@dataclass
class _Answer:
    """A tool or a delegation, with the call that it answers if a reply shows that."""

    work: ToolSpan | Delegation
    id: str
    call: SeenCall | None

    @property
    def arguments(self) -> ev.Json:
        tool = self.work.tool if isinstance(self.work, Delegation) else self.work
        return tool.arguments if tool else self.call.arguments if self.call else {}


class LogWriter:
    def __init__(self, start: ev.RunStarted, at: int, cost_of: Callable[[ModelSpan], float | None]) -> None:
        self.events: list[ev.Event] = [first := ev.stamp(start, 1, _EPOCH + timedelta(microseconds=at))]
        self.state = fold.begin(cast(ev.RunStarted, first))
        self._now = at
        self._cost_of = cost_of
        self._plan: list[tuple[int, Callable[[], object]]] = []
        self._call_ids: set[str] = set()
        self._add(ev.RunResumed())

    def write(self, activities: list[Activity], ending: ev.RunEnded | None, ended_at: int, output: str) -> None:
        """`output` is the run's, if the trace says what that was."""
        self._ending, self._output = ending, output
        self._final = activities[-1] if activities else None
        self._plan_all([_Branch(activity) for activity in activities], self._now)
        for at, happen in sorted(self._plan, key=lambda planned: planned[0]):
            self._now = at
            happen()
        if ending:
            self._now = max(self._now, ended_at)
            for turn in list(self.state.open_turns):
                self._add(ev.TurnEnded(turn=turn, outcome="stopped"))
            self._give_output()
            self._add(ending)

    def _give_output(self) -> None:
        """A run's output is the text of its last agent's turn, and a program may have made it of several."""
        turns = self.state.turns
        if not (turns and self._output.strip()) or self.state.blocked:
            return
        last = next(
            (turn for turn in reversed(turns) if turn.kind in ("agent", "reply") and turn.text.strip()), turns[-1]
        )
        if last.text.strip() != self._output.strip() and last.ended_seq:
            cast(ev.TurnEnded, self.events[last.ended_seq - 1]).text = last.text = storable(self._output)

    def _add(self, event: ev.Event) -> None:
        event = ev.stamp(event, len(self.events) + 1, _EPOCH + timedelta(microseconds=self._now))
        fold.apply(self.state, event)
        self.events.append(event)

    def _at(self, at: int, happen: Callable[..., object], *arguments: object) -> int:
        self._plan.append((at, partial(happen, *arguments)))
        return at

    def _plan_all(self, in_order: list[_Branch], earliest: int, is_delegate: bool = False) -> None:
        branches = {branch.activity: branch for branch in in_order}
        before = _what_led_to(list(branches))
        for activity, earlier in before.items():
            for each in earlier:
                branches[each].onward.append(branches[activity])
        for activity, branch in branches.items():
            after = max([earliest, *(branches[each].ended or 0 for each in before[activity])])
            self._plan_activity(branch, after, is_delegate)

    def _plan_activity(self, branch: _Branch, earliest: int, is_delegate: bool) -> None:
        activity = branch.activity
        is_over = activity.has_ended or bool(branch.onward) or (not activity.own and (is_delegate or self._is_whole))
        now = self._at(max(activity.start, earliest), self._begin, branch)
        steps = list(_steps(activity.work))
        for index, (use, done) in enumerate(steps):
            is_last = index == len(steps) - 1
            answers = self._answers(use, done)
            if use:
                now = self._at(max(now, use.start), self._call, branch, use)
                now = self._at(max(now, use.end), self._reply, branch, use, answers, is_last)
            now = self._plan_tools(branch, [answer for answer in answers if isinstance(answer.work, ToolSpan)], now)
            if delegated := [answer for answer in answers if isinstance(answer.work, Delegation)]:
                now = self._plan_delegations(branch, delegated, now)
                if is_last and not is_over:
                    return
                self._at(now, self._return, branch)
        if is_over:
            branch.ended = self._at(max(now, activity.end), self._end, branch)

    @property
    def _is_whole(self) -> bool:
        return self._ending is not None and self._ending.reason != "incomplete"

    def _answers(self, use: ModelSpan | None, done: list[ToolSpan | Delegation]) -> list[_Answer]:
        calls, answers = list(use.reply.calls) if use else [], []
        for work in done:
            tool = work.tool if isinstance(work, Delegation) else work
            if tool:
                matching = [call for call in calls if call.id and call.id == tool.call]
                matching += [call for call in calls if call.name == tool.name and call.arguments == tool.arguments]
                matching += [call for call in calls if call.name == tool.name]
            else:
                name = cast(Delegation, work).chain[0].name.rpartition("/")[2]
                matching = [call for call in calls if is_same_name(call.name.removeprefix("ask_"), name)]
            if call := next(iter(matching), None):
                calls = [other for other in calls if other is not call]
                if tool and call.arguments and set(tool.arguments) <= {"input"}:
                    tool.arguments = call.arguments  # its span had none, or a lone one without its name
            answers.append(_Answer(work, self._new_id((call and call.id) or (tool and tool.call) or ""), call))
        return answers

    def _new_id(self, given: str) -> str:
        id = given if given and given not in self._call_ids else f"{given or 'call'}#{len(self._call_ids)}"
        self._call_ids.add(id)
        return id

    def _plan_tools(self, branch: _Branch, answers: list[_Answer], earliest: int) -> int:
        ends = [earliest]
        for answer in answers:
            began = self._at(max(earliest, answer.work.start), self._start_tool, branch, answer)
            ends.append(self._at(max(began, answer.work.end), self._finish_tool, branch, answer))
        return max(ends)

    def _plan_delegations(self, branch: _Branch, answers: list[_Answer], earliest: int) -> int:
        chains = [[_Branch(each) for each in cast(Delegation, answer.work).chain] for answer in answers]
        scopes: list[int] = []
        asked = self._at(max(earliest, answers[0].work.start), self._delegate, branch, answers, chains, scopes)
        ends = []
        for index, (answer, chain) in enumerate(zip(answers, chains, strict=True)):
            self._plan_all(chain, asked, is_delegate=True)
            if all(member.ended is not None for member in chain):
                at = max(answer.work.end, *(member.ended or 0 for member in chain))
                ends.append(self._at(at, self._end_delegation, answer, chain[-1], scopes, index))
        return max([asked, *ends])

    def _begin(self, branch: _Branch) -> None:
        state, activity = self.state, branch.activity
        entries = [] if state.turns else [id for id, arrival in state.arrivals.items() if arrival.via == "entry"]
        if _is_guard(activity):
            stage: ev.GuardStage = "input" if entries else "output"
            self._add(ev.GuardStarted(scope=len(state.scopes), guarded=0, stage=stage, node=activity.name, text=""))
            self._start_turn(branch, -len(state.guard_turns) - 1, [state.branches])
        else:
            self._start_turn(
                branch, len(state.turns) + 1, [id for id in branch.arrivals if id in state.arrivals] or entries
            )

    def _return(self, branch: _Branch) -> None:
        back = [
            id
            for id, arrival in self.state.arrivals.items()
            if (arrival.via, arrival.after) == ("return", (branch.turn,))
        ]
        self._start_turn(branch, len(self.state.turns) + 1, back)

    def _start_turn(self, branch: _Branch, number: int, arrivals: list[int]) -> None:
        activity = branch.activity
        kind = activity.own.kind if activity.own else "agent" if activity.work or not _said(activity) else "reply"
        branch.turn = number
        known = cast(ev.TurnKind, kind if kind in get_args(ev.TurnKind) else "agent")
        self._add(ev.TurnStarted(turn=number, node=activity.name, kind=known, arrivals=arrivals))

    def _call(self, branch: _Branch, use: ModelSpan) -> None:
        request = {"model": use.model, **use.settings, "messages": [message.as_sent() for message in use.sent]}
        if use.tools:
            request["tools"] = [{"type": "function", "function": tool} for tool in use.tools]
        pieces = self.state.archive.pack(request)
        self._add(ev.ModelCalled(turn=branch.turn, model=use.model or "unknown", mode="tools", request=pieces))

    def _reply(self, branch: _Branch, use: ModelSpan, answers: list[_Answer], is_last: bool) -> None:
        usage, reply = use.usage, use.reply
        spent: ev.Json = {
            "turn": branch.turn,
            "text": reply.text,
            "reasoning": reply.reasoning,
            "input_tokens": usage.input_tokens,
            "output_tokens": usage.output_tokens,
            "budget_tokens": (usage.input_tokens or 0) + (usage.output_tokens or 0),
            "cached_tokens": usage.cached_tokens,
            "cache_write_tokens": usage.cache_write_tokens,
            "reasoning_tokens": usage.reasoning_tokens,
            "cost": self._cost_of(use),
        }
        if use.error and is_last:
            self._add(ev.ModelFailed(**spent, kind="fatal", reason="model_error", error=use.error, model=use.model))
        elif use.error:
            self._add(ev.ModelFailed(**spent, kind="retry", error=use.error, model=use.model))
        else:
            calls, why = list(_calls(branch.activity, use, answers)), reply.finish_reason
            self._add(ev.ModelReplied(**spent, calls=calls, finish_reason=why, cut_off=why.lower() in _CUT_OFF))

    def _start_tool(self, branch: _Branch, answer: _Answer) -> None:
        name = cast(ToolSpan, answer.work).name
        self._add(ev.ToolStarted(turn=branch.turn, call=answer.id, tool=name, arguments=answer.arguments))

    def _finish_tool(self, branch: _Branch, answer: _Answer) -> None:
        tool = cast(ToolSpan, answer.work)
        result = (tool.result or tool.error) if tool.error else tool.result
        self._add(
            ev.ToolFinished(turn=branch.turn, call=answer.id, tool=tool.name, result=result, error=bool(tool.error))
        )

    def _delegate(
        self, branch: _Branch, answers: list[_Answer], chains: list[list[_Branch]], scopes: list[int]
    ) -> None:
        self._add(ev.TurnEnded(turn=branch.turn, outcome="delegated"))
        for answer, (first, *_) in zip(answers, chains, strict=True):
            given, asked = list(answer.arguments.values()), first.activity
            task = as_text(given[0] if len(given) == 1 else answer.arguments or None)
            task = task or (conventions.asked(asked.span) if asked.span else "")
            scopes.append(len(self.state.scopes))
            where: ev.Json = {"source": branch.activity.name, "turn": branch.turn, "scope": scopes[-1]}
            self._add(ev.Delegated(**where, to=asked.name, task=task, call=answer.id))
            first.arrivals = [self.state.branches]

    def _end_delegation(self, answer: _Answer, last: _Branch, scopes: list[int], index: int) -> None:
        tool = cast(Delegation, answer.work).tool
        if error := (tool and tool.error) or _error(last.activity):
            self._add(ev.ScopeEnded(scope=scopes[index], reason="program_error", output=error))
        else:
            output = (tool and tool.result) or self.state.turn(last.turn).text
            self._add(ev.ScopeEnded(scope=scopes[index], reason="answered", output=output))

    def _end(self, branch: _Branch) -> None:
        activity, turn = branch.activity, self.state.turn(branch.turn)
        text = None if turn.text else _said(activity) or None
        if activity.passing:
            self._add(ev.TurnEnded(turn=turn.number, outcome="handoff", text=text))
            self._hand_off(branch)
            return
        if activity.own and activity.own.outcome == "stopped":
            self._add(ev.TurnEnded(turn=turn.number, outcome="stopped"))
        elif error := _error(activity):
            self._add(ev.TurnEnded(turn=turn.number, outcome="failed", error=error))
        else:
            self._add(ev.TurnEnded(turn=turn.number, outcome="reply", text=text))
        if _is_guard(activity):
            blocks = activity is self._final and self._ending is not None and self._ending.reason == "blocked"
            self._add(ev.GuardJudged(scope=turn.scope, passed=not blocks, reply=self._output if blocks else ""))
        elif branch.onward and turn.outcome != "stopped":
            names = [each.activity.name for each in branch.onward]
            self._add(ev.Flowed(source=activity.name, to=names, departure=self.state.branches))
            for id, each in enumerate(branch.onward, self.state.branches - len(names) + 1):
                each.arrivals.append(id)

    def _hand_off(self, branch: _Branch) -> None:
        activity, turn = branch.activity, self.state.turn(branch.turn)
        assert activity.passing
        where: ev.Json = {"source": activity.name, "to": _target(activity), "turn": turn.number}
        self._add(
            ev.Handoff(**where, message=activity.passing.message, arrival=self.state.branches if turn.handoff else 0)
        )
        for each in branch.onward[:1]:
            each.arrivals.append(self.state.branches)


def _what_led_to(activities: list[Activity]) -> dict[Activity, list[Activity]]:
    """A handoff; or else those that had ended before it began, with no other that ran wholly in between."""
    handed = {each.hands_to: each for each in activities if each.hands_to}
    numbered = {each.own.number: each for each in activities if each.own}
    free = sorted((each for each in activities if not (each.passing or _is_guard(each))), key=lambda each: each.end)
    ended = sorted(activities, key=lambda each: each.end)
    ends, free_ends = [each.end for each in ended], [each.end for each in free]
    latest_starts = list(accumulate((each.start for each in ended), max))
    led: dict[Activity, list[Activity]] = {}
    for activity in activities:
        if activity in handed:
            earlier = [handed[activity]]
        elif _is_guard(activity):
            earlier = []
        elif activity.own and activity.own.after:
            earlier = [numbered[turn] for turn in activity.own.after if turn in numbered]
            earlier = [each for each in earlier if not (each.passing or _is_guard(each))]
        else:
            count, last = bisect_right(ends, activity.start), bisect_right(free_ends, activity.start)
            since = latest_starts[count - 1] if count else 0
            recent = free[max(last - _MOST_JOINED, 0) : last]
            earlier = [each for each in recent if each.end > since or each.start == since]
        led[activity] = [each for each in earlier if each in led]
    return led


def _steps(work: list[Work]) -> Iterator[tuple[ModelSpan | None, list[ToolSpan | Delegation]]]:
    """Each model call with what came of it. Delegations end a step, as they end a turn."""
    use: ModelSpan | None = None
    done: list[ToolSpan | Delegation] = []
    for kind, alike in groupby(work, key=type):
        for each in alike:
            if isinstance(each, ModelSpan):
                if use or done:
                    yield use, done
                use, done = each, []
            else:
                done.append(each)
        if kind is Delegation:
            yield use, done
            use, done = None, []
    if use or done:
        yield use, done


def _calls(activity: Activity, use: ModelSpan, answers: list[_Answer]) -> Iterator[ev.Call]:
    """The fold gives a turn back once every call beside a delegation has a result, so there all must have one."""
    answering = {id(answer.call): answer for answer in answers}
    delegates = any(isinstance(answer.work, Delegation) for answer in answers)
    for call in use.reply.calls:
        made: ev.Json = {"id": call.id, "name": call.name, "arguments": call.arguments}
        if answer := answering.get(id(call)):
            if isinstance(answer.work, Delegation):
                yield ev.Call(**made | {"id": answer.id}, kind="delegate", target=answer.work.chain[0].name)
            else:
                yield ev.Call(**made | {"id": answer.id}, kind="tool", target=answer.work.name)
        elif not delegates:
            passing, to = activity.passing, conventions.target_of(call.name, call.arguments)
            if passing and (is_same_name(to, passing.to) or (not to and call.name == passing.tool)):
                yield ev.Call(**made, kind="handoff", target=_target(activity))
            else:
                yield ev.Call(**made | {"id": ""}, kind="tool", target=call.name)


def _target(activity: Activity) -> str:
    return activity.hands_to.name if activity.hands_to else activity.passing.to if activity.passing else ""


def _is_guard(activity: Activity) -> bool:
    return activity.own is not None and activity.own.number < 0


def _said(activity: Activity) -> str:
    return conventions.answered(activity.span) if activity.span else ""


def _error(activity: Activity) -> str:
    return activity.span.error if activity.span else ""
