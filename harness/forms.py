from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast

from django import forms
from django.forms.renderers import TemplatesSetting
from django.http import QueryDict
from django.utils.html import format_html

from harness.errors import NeedsAnswer, RatchetError
from harness.text import as_text, digest, trim


class Renderer(TemplatesSetting):
    form_template_name = "forms/form.html"
    field_template_name = "forms/field.html"


class TextArea(forms.CharField):
    """Text over several lines. Browsers send CRLF, which would show as a change on every line."""

    def __init__(self, *, rows: int = 4, code: bool = False, **kwargs: Any) -> None:
        attrs: dict[str, Any] = {"rows": rows}
        if code:
            attrs["class"] = "code"
        super().__init__(widget=forms.Textarea(attrs), **kwargs)

    def to_python(self, value: Any) -> str | None:
        if isinstance(value, str):
            value = value.replace("\r\n", "\n")
        return super().to_python(value)


class SharedForm(forms.BaseForm):
    """Settings that two people may have open. Saving keeps what the other changed, and asks if both changed one field.

    Put `seen_field` in the page. It has a digest of each value as the page showed it.
    """

    def seen_field(self) -> str:
        return format_html('<input type="hidden" name="seen" value="{}">', " ".join(self._stored().values()))

    def changes(self) -> str:
        """The labels of the fields that saving changes."""
        stored = self._stored()
        changed = [name for name in stored if stored[name] != self._digest(name, self[name].data)]
        return ", ".join(str(self[name].label) for name in changed)

    def full_clean(self) -> None:
        clashes = []
        if self.data.get("seen"):
            clashes = self._take_in_changes(self.data["seen"].split())
        super().full_clean()
        for name in clashes:
            value = trim(str(self[name].initial or "nothing"), 300)
            self.add_error(name, f"Someone changed this to “{value}” meanwhile. Save again to replace it.")

    def _stored(self) -> dict[str, str]:
        return {name: self._digest(name, self[name].initial) for name in self.fields}

    def _digest(self, name: str, value: Any) -> str:
        with suppress(forms.ValidationError):
            value = self.fields[name].to_python(value)
        if isinstance(value, list):
            value = sorted(value)
        return digest(value)[:8]

    def _take_in_changes(self, seen: list[str]) -> list[str]:
        """Give each field that was left alone its stored value. Return those that both changed."""
        data = cast(QueryDict, self.data).copy()
        clashes = []
        for (name, stored), shown in zip(self._stored().items(), seen, strict=False):
            typed = self._digest(name, self[name].data)
            value = self[name].initial
            if stored in (shown, typed):
                continue
            if typed != shown:
                clashes.append(name)
            elif isinstance(value, list):
                data.setlist(name, value)
            else:
                data[name] = as_text(value)
        self.data = data
        return clashes


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show an expected failure on the form, which keeps what was typed."""
    try:
        yield
    except NeedsAnswer:
        raise
    except RatchetError as error:
        form.add_error(None, str(error))
