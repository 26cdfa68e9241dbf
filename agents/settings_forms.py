"""An agent's settings and policy."""

from typing import Any

from django import forms
from django.db import transaction

from agents.forms import MODEL_HELP, OPTIMIZER_HELP, tools_field
from agents.models import Agent, AgentSettings
from agents.models.agent import default_model
from agents.runtime.tools import CHOICES
from harness.forms import SharedForm


class SettingsForm(SharedForm, forms.ModelForm):
    tools = tools_field()
    shell_secrets = forms.MultipleChoiceField(
        label="Vault entries that the shell gets", required=False, widget=forms.CheckboxSelectMultiple
    )

    class Meta:
        model = Agent
        fields = ["description", "model", "judge_model", "optimizer_model", "tools", "shell_secrets"]
        labels = {"model": "Agent model"}
        help_texts = {
            "model": MODEL_HELP,
            "judge_model": "Marks judged criteria. Cases that only have checks need none.",
            "optimizer_model": OPTIMIZER_HELP,
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        secrets: Any = self.fields["shell_secrets"]
        secrets.choices = self.instance.vault.values_list("name", "name")
        for field, default in self.models():
            field.field.widget.attrs["placeholder"] = default or "None"
        if self.instance.target:
            self.fields["model"].widget.attrs["placeholder"] = "Your code's own"

    def models(self) -> list[tuple[forms.BoundField, str]]:
        roles = {"model": "agent", "judge_model": "judge", "optimizer_model": "optimizer"}
        return [(self[name], default_model(role)) for name, role in roles.items()]

    def save(self, commit: bool = True) -> Agent:
        self.instance.tools = [name for name, _ in CHOICES if name in self.cleaned_data["tools"]]
        self.instance.shell_secrets = self.cleaned_data["shell_secrets"]
        # Saving every field would undo an approval made since the page was loaded.
        self.instance.save(update_fields=self.Meta.fields)
        return self.instance


CAPS = {
    f"{span}_{unit}": unit.capitalize() for span in ("job", "day") for unit in ("dollars", "tokens", "calls")
}
SWITCHES = {
    "guards": "the guards",
    "unattended": "unattended mode",
    "shares_exchanges": "shared exchanges",
    "replays_first": "replaying first",
}


class PolicyForm(SharedForm, forms.ModelForm):
    class Meta:
        model = AgentSettings
        fields = [
            "guards",
            "most_growth",
            "gain_per_doubling",
            "unattended",
            "shares_exchanges",
            *CAPS,
            "replays_first",
        ]
        labels = CAPS | {
            "guards": "Check every candidate with the guards",
            "most_growth": "Most that a prompt may grow",
            "gain_per_doubling": "Least gain for doubling the tokens",
            "unattended": "Go ahead unattended",
            "shares_exchanges": "Show the live rewriter the worst exchanges",
            "replays_first": "Replay each live rewrite first",
        }
        help_texts = {
            "most_growth": "At 2.5, a prompt of 1,000 tokens may grow to 2,500.",
            "gain_per_doubling": "In points out of 100. At 5, a change that uses twice the tokens must score 5 points "
            "higher, and one that uses four times as many, 10 points. At 0 there is no limit.",
            "unattended": "If the guards find nothing, a rewrite made from live replies starts its trial on a share "
            "of traffic, and a change proven on cases becomes current.",
            "shares_exchanges": "Users' messages then go to the optimizer model, beside the judge's notes.",
            "replays_first": "On 200 logged conversations, in about 800 calls. One that is clearly worse is rejected. "
            "One that scores only a little lower waits for a person, even when unattended.",
        }

    @transaction.atomic
    def store(self, actor: str) -> None:
        self.instance.store()
        for name, subject in SWITCHES.items():
            if name in self.changed_data:
                position = "on" if self.cleaned_data[name] else "off"
                self.instance.agent.decisions.create(action=f"switched {subject} {position}", actor=actor)
