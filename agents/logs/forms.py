from typing import Any

from django import forms

from agents.logs import job, sampling
from agents.models import Agent


class UploadForm(forms.Form):
    file = forms.FileField(
        label="File of logs",
        help_text="JSONL of OpenAI messages, request and response pairs, a CSV with message and reply columns, or an "
        "export from Langfuse or LangSmith. You see a preview before anything is imported.",
    )


class SampleForm(forms.Form):
    sample = forms.IntegerField(
        label="Replies to score",
        initial=sampling.USUAL_SAMPLE,
        min_value=1,
        max_value=sampling.LARGEST_SAMPLE,
    )


class ImportForm(forms.Form):
    mask = forms.BooleanField(
        label="Mask personal details",
        required=False,
        initial=True,
        help_text="E-mail addresses, phone numbers and card numbers. Names and street addresses stay as they are.",
    )
    version = forms.TypedChoiceField(
        label="The version that made them",
        coerce=int,
        required=False,
        empty_value=None,
        help_text="Their scores join that version's. They are never evidence in a live trial.",
    )
    sample = forms.IntegerField(
        label="Replies to score",
        initial=sampling.USUAL_SAMPLE,
        min_value=0,
        max_value=sampling.LARGEST_SAMPLE,
        help_text="Drawn at random. 0 leaves it for later.",
    )
    encoding = forms.CharField(required=False, max_length=40, widget=forms.HiddenInput)

    def __init__(self, data: Any, agent: Agent, encoding: str) -> None:
        super().__init__(data, initial={"encoding": encoding})
        version: Any = self.fields["version"]
        numbers = agent.numbered.values_list("number", flat=True)
        version.choices = [("", "None, or whichever the file names"), *((n, f"v{n}") for n in numbers)]
        if not agent.model_for("judge"):
            self.fields["sample"].initial = 0
            self.fields["sample"].help_text = "Scoring needs a judge model. Set one in the agent's settings."

    def choices(self) -> job.Choices:
        data = self.cleaned_data
        encoding = data["encoding"] or "UTF-8"
        return job.Choices(
            mask=data["mask"], version=data["version"], encoding=encoding, sample=data["sample"]
        )
