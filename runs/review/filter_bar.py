"""What the filter form above a list shows."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet

from designer.models import Team
from runs.history import selection
from runs.history.filters import RunFilter
from runs.models import Tag

_ALWAYS_SHOWN = ("q", "team", "status")
_NOT_FILTERS = ("page", "run", "judged")
_TEAMS_OFFERED = 100
_RUNS_FOR_SUGGESTIONS = 300


def context(run_filter: RunFilter, teams: QuerySet[Team], without: tuple[str, ...] = ()) -> dict[str, Any]:
    form, query = run_filter.form, run_filter.data
    run_filter.is_valid()
    form.fields["team"].widget.choices = _team_choices(teams, form.cleaned_data.get("team"))
    more = [field for field in form if field.name not in (*_ALWAYS_SHOWN, *without)]
    given = [(name, value) for name, values in query.lists() for value in values if name not in _NOT_FILTERS]
    in_use = [(name, value) for name, value in given if value or name not in form.fields]
    return {
        "form": form,
        "more": more,
        "more_in_use": sum(bool(field.value()) for field in more),
        "carried": [(name, value) for name, value in in_use if name not in form.fields],
        "chips": [*selection.describe(query), *_repeated(run_filter)],
        "suggestions": _suggestions(run_filter),
        "in_use": bool(in_use),
        "narrowed": any(name != "team" for name, _ in in_use),
        "query": f"?{urlencode(in_use)}" if in_use else "",
    }


def _repeated(run_filter: RunFilter) -> list[str]:
    """A menu shows one value, so several are spelled out."""
    chosen = run_filter.form.cleaned_data.items()
    return [f"{name}: {' or '.join(value)}" for name, value in chosen if isinstance(value, list) and len(value) > 1]


def _team_choices(teams: QuerySet[Team], chosen: object) -> list[tuple[object, str]]:
    brief = teams.select_related("owner").only("name", "created", "deleted_at", "owner__username")
    offered = list(brief.order_by("-updated")[:_TEAMS_OFFERED])
    if chosen and all(team.id != chosen for team in offered):
        offered += brief.filter(id=str(chosen))
    names = _distinct_names(offered)
    if chosen:
        names.setdefault(chosen, "Another team")
    return [("", "Any team"), *sorted(names.items(), key=lambda choice: choice[1].casefold())]


def _distinct_names(teams: list[Team]) -> dict[object, str]:
    """Each team's name, with no more added than it takes to tell it from the others."""
    labels = {}
    for team in teams:
        name = team.name + " (deleted)" * bool(team.deleted_at)
        owned = f"{name} · {team.owner}"
        labels[team.id] = [name, owned, f"{owned} · made {team.created:%Y-%m-%d %H:%M}", f"{owned} · {team.id.hex[:8]}"]
    uses = Counter(label.casefold() for options in labels.values() for label in options)
    return {id: next((o for o in options if uses[o.casefold()] == 1), options[-1]) for id, options in labels.items()}


def _suggestions(run_filter: RunFilter) -> dict[str, list[str]]:
    """Names from the newest runs that this person may see."""
    newest = dict(run_filter.queryset.values_list("id", "owner__username")[:_RUNS_FOR_SUGGESTIONS])
    tags = sorted(set(Tag.objects.filter(run__in=list(newest)).values_list("kind", "value")))
    return {
        "user": sorted(set(newest.values())),
        "model": [value for kind, value in tags if kind == Tag.Kind.MODEL],
        "agent": [value for kind, value in tags if kind == Tag.Kind.AGENT],
    }
