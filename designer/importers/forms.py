from collections import Counter
from typing import Any

from django import forms

from swarmstudio.engine import teamfile
from swarmstudio.engine.spec import MAX_FILE_BYTES
from swarmstudio.engine.teamfile import Document, TeamFileError
from swarmstudio.errors import Refused

_CODE = {"class": "mono", "spellcheck": "false", "autocapitalize": "off", "wrap": "off"}


class _FilesInput(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.Field):
    widget = _FilesInput({"accept": ".yaml,.yml,.json,.jsonc,.py"})


class SourceForm(forms.Form):
    uploads = _FilesField(
        label="Files",
        required=False,
        help_text="One team file or AutoGen JSON file, or a CrewAI project's files together.",
    )
    text = forms.CharField(
        label="Or paste it", required=False, strip=False, widget=forms.Textarea({**_CODE, "rows": 10})
    )
    tasks = forms.CharField(
        label="tasks.yaml",
        required=False,
        strip=False,
        help_text="Paste agents.yaml above, and tasks.yaml here.",
        widget=forms.Textarea({**_CODE, "rows": 8}),
    )

    def contents(self) -> dict[str, str | bytes]:
        """Chosen files come before text that is left in the boxes from an earlier try."""
        uploads = self.cleaned_data["uploads"]
        if uploads:
            # A browser sends a file's name without its folder.
            ((name, count),) = Counter(upload.name for upload in uploads).most_common(1)
            if count > 1:
                advice = "Leave out those that the crew does not use, or give its folder to `swarmstudio convert`."
                raise Refused(f"{count} of these files are named {name}. {advice}", code="bad_team")
            return {upload.name or "The file": upload.read(MAX_FILE_BYTES + 1) for upload in uploads}
        pasted = {"The pasted text": self.cleaned_data["text"], "tasks.yaml": self.cleaned_data["tasks"]}
        return {name: text for name, text in pasted.items() if text.strip()}


class SaveForm(forms.Form):
    """The converted team travels in the page, so that nothing is stored until the person has seen it."""

    name = forms.CharField(label="Name", widget=forms.TextInput({"dir": "auto"}))
    document = forms.CharField(widget=forms.HiddenInput, strip=False)

    @property
    def typed(self) -> str:
        return str(self.data["document"]).replace("\r\n", "\n")

    def clean_document(self) -> Document:
        try:
            return teamfile.load(self.cleaned_data["document"])
        except TeamFileError as error:
            raise forms.ValidationError(str(error)) from None

    def named_document(self) -> dict[str, Any]:
        document: Document = self.cleaned_data["document"]
        return document | {"name": self.cleaned_data["name"]}
