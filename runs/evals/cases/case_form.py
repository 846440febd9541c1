"""The form for one case. `Case` does the validating, so that a form and a file accept the same things."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from django import forms
from pydantic import ValidationError

from runs.evals.cases import cells, mismatch
from runs.evals.cases.case import Case, problems
from runs.evals.cases.checks import CHECKS, named_nodes
from runs.evals.running.judge import BEST_SCORE, PASSING_SCORE
from swarmstudio.engine.graph import Graph
from swarmstudio.engine.spec import BUILT_IN_TOOLS
from swarmstudio.web.forms import EditForm

_LINES = ("follow_ups", "answers")
_BY_NAME = ("inputs", "stand_ins")


class Text(forms.CharField):
    def __init__(self, label: str, help_text: str = "", rows: int = 0, required: bool = False) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"}) if rows else forms.TextInput({"dir": "auto"})
        super().__init__(label=label, help_text=help_text, required=required, widget=widget)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class CaseForm(EditForm, forms.Form):
    case: Case

    name = Text("Name", "Optional. Without one, the task names the case.")
    task = Text("Task", rows=3, required=True)
    follow_ups = Text("Follow-up messages", "One a line. Each is sent when the run before it has completed.", 2)
    answers = Text("Answers", "One a line, given in order whenever the run waits. An approval takes yes or no.", 2)
    rubric = Text(
        "Rubric",
        f"What a good answer is like. A model that you choose scores it from 1 to {BEST_SCORE}; "
        f"{PASSING_SCORE} passes.",
        3,
    )

    def __init__(
        self, data: Any, graph: Graph | None, case: Case | None, files: Sequence[tuple[str, str]] = ()
    ) -> None:
        """`files` are those to offer: the entry and the label of each."""
        document = case.document() if case else {}
        super().__init__(data, initial={key: _shown(key, value) for key, value in document.items()})
        # Those that the case names stay on offer, so that saving it never drops one that the draft lacks.
        nodes = dict.fromkeys([*(graph.nodes if graph else ()), *(named_nodes(case) if case else ())])
        self.fields.update({key: _check_field(key, [(name, name) for name in nodes]) for key in CHECKS})
        boxes = forms.CheckboxSelectMultiple({"class": "choices"})
        self.fields["files"] = forms.MultipleChoiceField(label="Files", choices=files, widget=boxes, required=False)
        self.initial.setdefault("files", [])
        self._named: dict[str, dict[str, str]] = {key: {} for key in _BY_NAME}
        self._add_named("inputs", graph.inputs if graph else {}, document)
        self._add_named("stand_ins", dict.fromkeys(_outside_tools(graph), "") if graph else {}, document)
        if graph:
            for key in ("route", "handoffs"):
                self.fields[key].widget.attrs["placeholder"] = _such_as(mismatch.handoffs(graph))
            self.fields["tools_called"].widget.attrs["placeholder"] = _such_as(mismatch.tools(graph))

    def input_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self._named["inputs"].values()]

    def stand_in_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self._named["stand_ins"].values()]

    def path_fields(self) -> list[forms.BoundField]:
        return [self[key] for key, check in CHECKS.items() if not check.on_output]

    def output_fields(self) -> list[forms.BoundField]:
        return [*(self[key] for key, check in CHECKS.items() if check.on_output), self["rubric"]]

    def clean(self) -> None:
        if self.errors:
            return
        document = {key: value for key, value in self.cleaned_data.items() if key in Case.model_fields}
        for key, fields in self._named.items():
            document[key] = {name: text for name, field in fields.items() if (text := self.cleaned_data[field])}
        try:
            self.case = Case.model_validate(document)
        except ValidationError as error:
            for key, cause in problems(error):
                self.add_error(key if key in self.fields else None, cause[0].upper() + cause[1:] + ".")

    def _add_named(self, key: str, about: dict[str, str], document: dict[str, Any]) -> None:
        held = document.get(key, {})
        for name in {**about, **held}:
            field = self._named[key][name] = f"{key}-{quote(name, safe='')}"
            self.fields[field] = Text(name, about.get(name, ""), rows=1 if key == "inputs" else 2)
            self.initial[field] = held.get(name, "")


def _check_field(key: str, nodes: list[tuple[str, str]]) -> forms.Field:
    """A check's default tells its type."""
    check = CHECKS[key]
    shared: dict[str, Any] = {"label": check.label, "help_text": check.help, "required": False}
    match Case.model_fields[key].default:
        case str() if check.names_nodes:
            return forms.ChoiceField(choices=[("", "Any node"), *nodes], **shared)
        case list() if check.names_nodes:
            boxes = forms.CheckboxSelectMultiple({"class": "choices"})
            return forms.MultipleChoiceField(choices=nodes, widget=boxes, **shared)
        case bool():
            return forms.BooleanField(**shared)
        case None:
            return forms.IntegerField(min_value=0, **shared)
    return Text(rows=1, **shared)


def _shown(key: str, value: Any) -> Any:
    if key in CHECKS and isinstance(value, list) and not CHECKS[key].names_nodes:
        return cells.show_words(value)
    return cells.show_lines(value) if key in _LINES else value


def _such_as(examples: list[str]) -> str:
    return f"such as {examples[0]}" if examples else ""


def _outside_tools(graph: Graph) -> list[str]:
    defined = (item for level in graph.levels.values() for item in level.tools.items())
    harmless = {name for name, tool in defined if tool.repeatable or not tool.reaches_outside}
    return [name for name in mismatch.tools(graph) if name not in harmless and name not in BUILT_IN_TOOLS]
