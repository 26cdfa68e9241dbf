"""The form of the New agent page."""

from typing import Any

from django import forms

from agents import files as version_files
from agents.code_forms import NewTargetForm
from agents.forms import OPTIMIZER_HELP, NewAgentForm
from agents.logs.forms import UploadForm
from agents.models import Agent
from agents.models.agent import default_model
from harness.errors import RatchetError
from harness.forms import TextArea
from harness.llm import suggestions
from harness.llm.endpoints import EMBEDDED_MODEL

WAYS = [("prompt", "A prompt"), ("code", "My code"), ("logs", "My logs")]
FIRST_RESULTS = [("message", "Send it a message"), ("cases", "Score it on a file of cases")]
ROLES = {"model": "agent", "judge_model": "judge", "optimizer_model": "optimizer"}


def _model_field(label: str, help_text: str) -> forms.CharField:
    widget = forms.TextInput({"list": "models"})
    return forms.CharField(label=label, required=False, max_length=300, help_text=help_text, widget=widget)


class FirstStepsForm(NewAgentForm, NewTargetForm):
    """The page holds the fields of every way and shows those of one, so the others' values are dropped here."""

    # The browser would refuse to send a form for the sake of a field that is not shown.
    use_required_attribute = False

    way = forms.ChoiceField(choices=WAYS, required=False, initial="prompt", widget=forms.RadioSelect)
    model = _model_field("Agent model", "Answers the messages.")
    judge_model = _model_field("Judge model", "Scores replies that have no single right answer.")
    optimizer_model = _model_field("Optimizer model", OPTIMIZER_HELP)
    first = forms.ChoiceField(
        choices=FIRST_RESULTS, required=False, initial="message", widget=forms.RadioSelect
    )
    message = TextArea(
        label="First message", rows=2, max_length=20_000, required=False, help_text="What a user might write."
    )
    cases = forms.FileField(
        label="File of cases",
        required=False,
        help_text="Inputs with their expected answers, such as a CSV or xlsx file with the columns input and expected. "
        "You see a preview before they are run.",
    )
    logs = forms.FileField(
        label="File of logs", required=False, help_text=UploadForm.base_fields["file"].help_text
    )

    def __init__(self, data: Any, files: Any) -> None:
        super().__init__(data, files)
        self.providers = suggestions.find_providers()
        self.suggested = next((found for found in self.providers if found.models), None)
        self.defaults = {name: default_model(role) for name, role in ROLES.items()}
        if self.defaults["model"] == EMBEDDED_MODEL:
            self.defaults["model"] = ""
        self._suggest_models()
        self.fields["prompt"].widget.attrs["rows"] = 7
        self.fields["prompt"].help_text = ""
        self.unused: set[str] = set()
        # A released script names no way, and sends only the fields of the two base classes.
        if self.data.get("way"):
            self._keep_to(self.data["way"])

    def _suggest_models(self) -> None:
        """A default from the environment is shown and left blank, so that the agent goes on following it."""
        models = self.suggested.models if self.suggested else None
        for name, model in zip(ROLES, models or (EMBEDDED_MODEL, "", ""), strict=True):
            if not self.defaults[name]:
                self.fields[name].initial = model
            self.fields[name].widget.attrs["placeholder"] = default_model(ROLES[name]) or "None"

    def _keep_to(self, way: str) -> None:
        first = "logs" if way == "logs" else self.data.get("first") or "message"
        self.unused = {"message", "cases", "logs"} - {first}
        self.unused |= {"model", "max_tokens"} if way == "code" else {"target", "python"}
        self.fields["prompt"].required = way != "logs"
        self.fields["target"].required = way == "code"
        self.fields["cases"].required = first == "cases"
        self.fields["logs"].required = first == "logs"

    def known_models(self) -> list[str]:
        names = [name for found in self.providers for name in found.models or ()]
        return [*dict.fromkeys(names), EMBEDDED_MODEL]

    def clean(self) -> None:
        for name in self.unused:
            self.errors.pop(name, None)
            self.cleaned_data[name] = self.fields[name].to_python(None)
        if not self.cleaned_data.get("way"):
            return
        for name in ROLES:
            try:
                version_files.validate_model_name(self.cleaned_data.get(name, ""))
            except RatchetError as error:
                self.add_error(name, str(error))

    def save(self, actor: str) -> Agent:
        data = self.cleaned_data
        files = version_files.new_files(data["prompt"], data["max_tokens"])
        return Agent.create(data["name"], files, actor, **{name: data[name] for name in ROLES})
