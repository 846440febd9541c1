"""The filters that every list of runs takes from its address."""

import re
from datetime import UTC, date, datetime, time
from typing import Any, get_args

import django_filters as filters
from django import forms
from django.contrib.auth.models import User
from django.core.validators import RegexValidator
from django.db.models import Exists, OuterRef
from django.http import QueryDict

from designer.access import id_of
from runs.access import Actor
from runs.findings import TITLES
from runs.history import search, selection
from runs.models import Run, RunQuerySet, Tag
from runs.review.models import Review, Verdict, reviews_for
from swarmstudio.accounts import people
from swarmstudio.engine.events import Reason
from swarmstudio.errors import Refused

UNREVIEWED = "none"

_SOURCES = {
    "page": "Page",
    "api": "API",
    "openai": "OpenAI client",
    "mcp": "MCP client",
    "command": "Command",
    "eval": "Eval",
    "fork": "Fork",
    "chat": "Chat",
    "guest_token": "Guest token",
    "schedule": "Schedule",
    "webhook": "Webhook",
    "trace": "Trace",
}
_METADATA_PARAMETER = re.compile(r"metadata(?:\.(.+)|\[(.+)\])", re.DOTALL)
_RUNS_FOR_SPELLING = 1000


class _OneOrMore(filters.MultipleChoiceFilter):  # type: ignore[misc]
    """A plain menu on the page, which an address may also repeat: `status=failed&status=cancelled`."""

    class Menu(forms.Select):
        def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
            return [value for value in data.getlist(name) if value]

    def __init__(self, label: str, choices: dict[str, str]) -> None:
        super().__init__(label=label, choices=[("", "Any"), *choices.items()], widget=self.Menu)

    def filter(self, runs: RunQuerySet, values: list[str]) -> RunQuerySet:
        return runs.filter(**{f"{self.field_name}__in": values}) if values else runs


class _WholeNumber(filters.Filter):  # type: ignore[misc]
    field_class = forms.IntegerField


def _suggesting(name: str) -> forms.TextInput:
    return forms.TextInput({"list": f"{name}-names", "placeholder": "Any", "autocomplete": "off", "dir": "auto"})


class RunFilter(filters.FilterSet):  # type: ignore[misc]
    team = filters.UUIDFilter(label="Team", field_name="team_id", widget=forms.Select)
    version = _WholeNumber(
        label="Version", field_name="version__number", min_value=1, widget=forms.NumberInput({"placeholder": "Any"})
    )
    user = filters.CharFilter(label="User", method="by_user", widget=_suggesting("user"))
    guest = filters.CharFilter(label="Guest", method="by_guest", strip=False, widget=_suggesting("guest"))
    metadata = filters.CharFilter(
        label="Metadata",
        method="by_metadata",
        validators=[RegexValidator("=", "Write it as key=value.")],
        widget=forms.TextInput({"placeholder": "key=value"}),
    )
    for_team = filters.TypedChoiceFilter(
        label="Belongs to",
        choices=[("", "Anyone"), ("true", "The team"), ("false", "A user")],
        coerce=lambda value: value == "true",
    )
    status = _OneOrMore("Status", dict(Run.Status.choices))
    reason = _OneOrMore("Reason", {reason: reason for reason in get_args(Reason)})
    model = filters.CharFilter(label="Model", method="by_tag", widget=_suggesting("model"))
    agent = filters.CharFilter(label="Agent", method="by_tag", widget=_suggesting("agent"))
    finding = filters.ChoiceFilter(label="Finding", method="by_tag", choices=list(TITLES.items()), empty_label="Any")
    verdict = filters.ChoiceFilter(
        label="Verdict",
        method="by_verdict",
        choices=[*Verdict.choices, (UNREVIEWED, "Not reviewed")],
        empty_label="Any",
    )
    source = _OneOrMore("Started from", _SOURCES)
    dry_run = filters.TypedChoiceFilter(
        label="Dry runs",
        choices=[("", "Included"), ("false", "Left out"), ("true", "Only")],
        coerce=lambda value: value == "true",
    )
    since = filters.DateFilter(label="From (UTC)", method="by_date", widget=forms.DateInput({"type": "date"}))
    until = filters.DateFilter(label="To (UTC)", method="by_date", widget=forms.DateInput({"type": "date"}))
    # Last, because SQLite tries conditions in their order, and this one reads the texts.
    q = filters.CharFilter(label="Search", method="by_text", max_length=200)

    def __init__(self, query: QueryDict, runs: RunQuerySet, actor: Actor) -> None:
        query = (query or QueryDict("q=")).copy()
        if query.get("team") and (team := id_of(str(query["team"]))).int:  # it may be a slug
            query["team"] = str(team)
        super().__init__(query, runs)
        self._actor = actor
        self._reviews = reviews_for(actor) if isinstance(actor, User) else Review.objects.none()

    @property
    def runs(self) -> RunQuerySet:
        """None at all if a filter is wrong, since ignoring it would pass off other runs as matches."""
        if not self.is_valid():
            return Run.objects.none()
        runs: RunQuerySet = self.qs
        for name, value in self.data.items():
            if found := _METADATA_PARAMETER.fullmatch(name):
                runs = self.by_tag(runs, Tag.Kind.METADATA, Tag.of_metadata(found[1] or found[2], value))
        return selection.narrow(runs, self.data, self._actor)

    @property
    def unreviewed(self) -> RunQuerySet:
        return self.by_verdict(self.runs, "verdict", UNREVIEWED)

    def runs_or_refuse(self) -> RunQuerySet:
        """For an answer that has no form to show a wrong filter in."""
        if not self.is_valid():
            causes = (f"{name}: {' '.join(errors)}" for name, errors in self.errors.items())
            raise Refused(" ".join(causes), code="invalid_request")
        return self.runs

    def by_text(self, runs: RunQuerySet, name: str, text: str) -> RunQuerySet:
        return search.matching(runs, text)

    def by_user(self, runs: RunQuerySet, name: str, username: str) -> RunQuerySet:
        user = people.find(username)
        return runs.filter(owner=user, for_team=False) if user else runs.none()

    def by_guest(self, runs: RunQuerySet, name: str, guest: str) -> RunQuerySet:
        return runs.filter(guest=guest, guest__gt="")  # the second condition lets the partial index be used

    def by_metadata(self, runs: RunQuerySet, name: str, _: str) -> RunQuerySet:
        for pair in filter(None, self.data.getlist(name)):
            runs = self.by_tag(runs, Tag.Kind.METADATA, Tag.of_metadata(*pair.partition("=")[::2]))
        return runs

    def by_date(self, runs: RunQuerySet, name: str, day: date) -> RunQuerySet:
        if name == "since":
            return runs.filter(created__gte=datetime.combine(day, time.min, UTC))
        return runs.filter(created__lte=datetime.combine(day, time.max, UTC))

    def by_tag(self, runs: RunQuerySet, kind: str, value: str) -> RunQuerySet:
        tags = Tag.objects.filter(kind=kind, value=self._as_spelt(kind, value[: Tag.LENGTH]))
        return search.index().tagged(runs, tags)

    def _as_spelt(self, kind: str, value: str) -> str:
        """The index knows exact names only, so one in another letter case is looked up in the newest runs."""
        if Tag.objects.filter(kind=kind, value=value).exists():
            return value
        newest = list(self.queryset.values_list("id", flat=True)[:_RUNS_FOR_SPELLING])
        # Asked for one kind, SQLite would read every tag of it.
        tags = Tag.objects.filter(run__in=newest).values_list("kind", "value").distinct()
        return next((name for its, name in tags if its == kind and name.casefold() == value.casefold()), value)

    def by_verdict(self, runs: RunQuerySet, name: str, verdict: str) -> RunQuerySet:
        """By the verdicts on a whole run that this person may read."""
        verdicts = self._reviews.filter(turn=None)
        if verdict == UNREVIEWED:
            return runs.filter(~Exists(verdicts.filter(run=OuterRef("pk")).exclude(verdict="")))
        return runs.filter(pk__in=verdicts.filter(verdict=verdict).values("run"))
