"""The form that starts an eval."""

from typing import Any

from django import forms
from django.contrib.auth.models import User

from designer import drafts
from designer.access import can_edit, versions_for
from designer.actions import freeze, require_revision
from designer.connections import catalog
from designer.models import Team, Version
from runs.evals.cases.case import Case
from runs.evals.running.plan import MAX_RUNS, Plan, Size
from swarmstudio.engine.spec import DRY_RUN

_DRAFT = "draft"
_OWN_MODELS = "own"


def _choices(label: str, choices: dict[str, str], initial: list[str]) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label,
        choices=list(choices.items()),
        initial=initial,
        widget=forms.CheckboxSelectMultiple({"class": "choices listed"}),
        error_messages={
            "required": f"Choose at least one of the {label.lower()}.",
            "invalid_choice": f"The {label.lower()} have changed since you opened the page. Check what is ticked.",
        },
    )


class EvalForm(forms.Form):
    repeat = forms.IntegerField(label="Times to run each case", initial=5, min_value=1, max_value=MAX_RUNS)
    others = forms.CharField(required=False)  # the ids of the cases on other pages, with commas between
    revision = forms.IntegerField(required=False)  # of the draft, when the page was made
    real_tools = forms.BooleanField(
        label="Use the real tools",
        required=False,
        help_text="Otherwise a tool that reaches outside and is not repeatable gives the case's stand-in reply.",
    )

    def __init__(self, data: Any, user: User, team: Team) -> None:
        super().__init__(data)
        self._user, self._team = user, team
        self.saved = list(team.cases.all())
        cases = {str(saved.id): saved.case.title for saved in self.saved}
        versions = self._versions()
        models = [name for name in catalog.model_choices() if name != DRY_RUN]
        offered = {_OWN_MODELS: "The team's own", **{name: name for name in [*models, DRY_RUN]}}
        self.fields["cases"] = _choices("Cases", cases, [])
        self.fields["cases"].required = not self.data.get("others")
        self.fields["versions"] = _choices("Versions", versions, list(versions)[:1])
        self.fields["models"] = _choices("Models", offered, [_OWN_MODELS])
        self.can_start = bool(versions)
        if any(saved.case.rubric for saved in self.saved):
            self._offer_judges(models)

    @property
    def size(self) -> Size:
        """As the form stands, whether it has been sent or not."""
        columns = len(self["versions"].value()) * len(self["models"].value())
        return Size(self._chosen_cases(), columns, self.fields["repeat"].clean(self["repeat"].value()))

    def plan(self) -> Plan:
        """Freezes the draft, if that was chosen."""
        data = self.cleaned_data
        return Plan(
            cases=self._chosen_cases(),
            versions=[self._version(choice) for choice in data["versions"]],
            models=["" if name == _OWN_MODELS else name for name in data["models"]],
            repeat=data["repeat"],
            judge=data.get("judge", ""),
            real_tools=data["real_tools"],
        )

    def _chosen_cases(self) -> list[Case]:
        chosen = {*self["cases"].value(), *(self["others"].value() or "").split(",")}
        return [saved.case for saved in self.saved if str(saved.id) in chosen]

    def _version(self, choice: str) -> Version:
        if choice != _DRAFT:
            return self._team.versions.get(number=choice)
        require_revision(self._team, self._user, self.cleaned_data["revision"])
        return freeze(self._team, self._user)

    def _versions(self) -> dict[str, str]:
        editor, digest = can_edit(self._user, self._team), drafts.digest(self._team.draft)
        offered = {_DRAFT: "The draft"} if editor else {}
        for version in versions_for(self._user, self._team).defer("document"):
            label = f"{version} (published)" if version.id == self._team.published_id else str(version)
            if editor and version.digest == digest:
                offered[_DRAFT] = f"The draft, which is {label}"
            else:
                offered[str(version.number)] = label
        return offered

    def _offer_judges(self, models: list[str]) -> None:
        default = catalog.default_model(self._user)
        judges = [name for name in dict.fromkeys([default, *models]) if name != DRY_RUN]
        self.fields["judge"] = forms.ChoiceField(
            label="Judge of rubrics",
            required=False,
            choices=[*((name, name) for name in judges), ("", "None: leave the rubrics out")],
            initial=next(iter(judges), ""),
        )
