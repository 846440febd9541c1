"""What a route test found: the rates, the cases that flipped, and expected against chosen routes."""

import json
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import comb

from designer import examples
from runs.evals.reports.rates import RISK, Comparison, Rate
from runs.routing.models import RouteResult, RouteTest


@dataclass(frozen=True)
class RoutedCase:
    now: RouteResult
    before: RouteResult | None  # if the baseline decided

    @property
    def message(self) -> str:
        return self.now.case.case.messages[-1]

    @property
    def change(self) -> str:
        if self.before is None or self.before.right == self.now.right:
            return "right" if self.now.right else "wrong"
        return "fixed" if self.now.right else "broken"


class RouteReport:
    def __init__(self, test: RouteTest) -> None:
        self.test = test
        self.results = list(test.results.select_related("case"))
        before = {each.case_id: each for each in self.results if each.is_baseline and each.got}
        self.cases = [RoutedCase(each, before.get(each.case_id)) for each in self._own if each.got]
        changes = Counter(case.change for case in self.cases)
        self.fixed, self.broken = changes["fixed"], changes["broken"]

    @property
    def _own(self) -> list[RouteResult]:
        return [result for result in self.results if not result.is_baseline]

    @property
    def done(self) -> int:
        return sum(result.done for result in self.results)

    @property
    def rate(self) -> Rate:
        return Rate(sum(case.now.right for case in self.cases), len(self.cases))

    @property
    def baseline_rate(self) -> Rate:
        decided = [case.before for case in self.cases if case.before]
        return Rate(sum(result.right for result in decided), len(decided))

    @property
    def by_examples(self) -> int:
        return sum(case.now.by == "examples" for case in self.cases)

    @property
    def comparison(self) -> Comparison:
        return compare_flips(self.fixed, self.broken)

    @property
    def notable(self) -> list[RoutedCase]:
        """Those that flipped or are wrong, the worst first."""
        return [case for change in ("broken", "wrong", "fixed") for case in self.cases if case.change == change]

    @cached_property
    def wrong_examples(self) -> int:
        """How many of the wrong messages the version holds as examples of the right route."""
        wrong = [case for case in self.cases if not case.now.right]
        document = json.loads(self.test.version.document) if wrong else {}
        held = {agent: examples.held(document, agent) for agent in {case.now.agent for case in wrong}}
        return sum(held[case.now.agent].get(examples.as_example(case.message)) == case.now.expected for case in wrong)

    @property
    def why_uncounted(self) -> list[tuple[str, int]]:
        return Counter(result.problem for result in self.results if result.problem).most_common(3)

    @cached_property
    def desks(self) -> list[str]:
        return sorted({desk for case in self.cases for desk in (case.now.expected, case.now.got)})

    @property
    def table(self) -> list[tuple[str, list[tuple[int, bool]]]]:
        """For each expected desk, how often each desk was chosen, and whether that is the right one."""
        counts = Counter((case.now.expected, case.now.got) for case in self.cases)
        expected = sorted({wanted for wanted, _ in counts})
        return [(wanted, [(counts[wanted, got], wanted == got) for got in self.desks]) for wanted in expected]


def compare_flips(fixed: int, broken: int) -> Comparison:
    """McNemar's exact test, two-sided. Both versions get the same messages, so only flips tell them apart."""
    flips = fixed + broken
    if 2 * sum(comb(flips, count) for count in range(min(fixed, broken) + 1)) / 2**flips >= RISK:
        return "too_few"
    return "better" if fixed > broken else "worse"
