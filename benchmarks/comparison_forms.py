"""Forms that ask how a change, or another model, compares."""

from contextlib import suppress
from typing import Any

from django import forms

from agents.files import Files, with_model
from agents.forms import MODEL_HELP, VersionForm
from agents.models import Agent
from harness.errors import RatchetError
from harness.forms import TextArea
from harness.stats import margins

MOST_COMPARED = 10


class ProposalForm(VersionForm):
    margin = forms.FloatField(
        label="No worse than (points)",
        required=False,
        min_value=margins.SMALLEST,
        max_value=margins.LARGEST,
        help_text="For a cheaper model or a shorter prompt: the loss, out of 100, that you would accept.",
    )
    all_cases = forms.BooleanField(
        label="It was not written from the cases",
        required=False,
        help_text="Then it is tested on every case, not only on the holdout. A change of the model alone always is.",
    )

    def as_it_stands(self) -> tuple[Files, float | None, bool]:
        """The files, the margin and the tick. Whatever is not yet valid counts as left alone."""
        margin = None
        with suppress(forms.ValidationError):
            margin = self.fields["margin"].clean(self["margin"].value())
        return files_so_far(self), margin, bool(self["all_cases"].value())


def files_so_far(form: VersionForm) -> Files:
    """Of a form that is still being filled in."""
    files: Files = form.version.files
    with suppress(RatchetError):
        files = with_model(files, form["model"].value() or "")
        if form.is_valid():
            files = form.edited_files()
    return files


class ModelsForm(forms.Form):
    versions = forms.TypedMultipleChoiceField(coerce=int, widget=forms.CheckboxSelectMultiple)
    models = TextArea(rows=3, code=True, max_length=5000, help_text=f"One on each line. {MODEL_HELP}")

    def __init__(self, data: Any, agent: Agent) -> None:
        current = agent.current
        super().__init__(data, initial={"versions": [current.number], "models": f"{current.model}\n"})
        newest = agent.numbered.values_list("number", flat=True)[:MOST_COMPARED]
        versions: Any = self.fields["versions"]
        versions.choices = [
            (number, f"v{number}") for number in sorted({current.number or 0, *filter(None, newest)})
        ]

    def clean_models(self) -> list[str]:
        models = list(dict.fromkeys(self.cleaned_data["models"].replace(",", " ").split()))
        if not 0 < len(models) <= MOST_COMPARED:
            raise forms.ValidationError(f"Name from 1 to {MOST_COMPARED} models.")
        return models
