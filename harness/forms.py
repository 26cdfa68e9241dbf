from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting

from harness.errors import RatchetError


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


@contextmanager
def errors_on(form: forms.BaseForm) -> Iterator[None]:
    """Show an expected failure on the form, which keeps what was typed."""
    try:
        yield
    except RatchetError as error:
        form.add_error(None, str(error))
