"""A form field for each of a prompt's variables."""

from collections.abc import Iterable

from django import forms

from agents import variables
from agents.variables import Vars
from harness.forms import TextArea
from harness.text import as_text

PREFIX = "var-"
LONGEST_VALUE = 200_000


class VariableFields(forms.Form):
    def add_variables(self, names: Iterable[str], values: Vars | None = None) -> None:
        values = values or {}
        for name in [*variables.missing(names, values), *values]:
            text = as_text(values.get(name))
            self.fields[PREFIX + name] = TextArea(
                label=variables.braced(name),
                initial=text,
                rows=min(8, 1 + text.count("\n") + len(text) // 120),
                required=False,
                strip=False,
                max_length=LONGEST_VALUE,
            )

    def variable_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(PREFIX)]

    def typed_variables(self) -> dict[str, str]:
        """Those that are not blank."""
        typed = {field.name: self.cleaned_data.get(field.name, "") for field in self.variable_fields()}
        return {name.removeprefix(PREFIX): text for name, text in typed.items() if text.strip()}


class MessageForm(VariableFields):
    """A message to an agent, which its variables may stand in for."""

    message = TextArea(rows=3, max_length=20_000, required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("message") == "" and not self.typed_variables():
            self.add_error("message", self.fields["message"].error_messages["required"])
