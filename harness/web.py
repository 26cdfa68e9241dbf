"""Helpers for views."""

import io
import re
from contextlib import suppress
from typing import Any

from django.core.exceptions import ValidationError
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import FileResponse, HttpRequest

from harness.errors import NeedsConfirmation


def page_of(request: HttpRequest, items: Any, size: int = 50) -> Page:
    return Paginator(items, size).get_page(request.GET.get("page"))


def actor(request: HttpRequest) -> str:
    return request.user.get_username()


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to: None unless it was submitted."""
    if request.method == "POST":
        return request.POST
    return None


def number_in(text: object) -> int | None:
    """A whole number from an address or a form, if it is one that a row could have."""
    if re.fullmatch(r"[0-9]{1,18}", str(text)):
        return int(str(text))
    return None


def confirmed(request: HttpRequest) -> bool:
    return "confirm" in request.POST


def ask_first(request: HttpRequest, question: str) -> None:
    if not confirmed(request):
        raise NeedsConfirmation(question)


def download(data: bytes, name: str) -> FileResponse:
    return FileResponse(io.BytesIO(data), as_attachment=True, filename=name)


def typed(request: HttpRequest, form: BaseForm, *names: str) -> dict[str, Any]:
    """Some fields of a form that is still being filled in. One that is not valid yet has its first value."""
    values = {name: form[name].initial for name in names}
    data = request.POST or request.GET
    for name in names:
        with suppress(ValidationError):
            values[name] = form.fields[name].clean(data.get(name))
    return values
