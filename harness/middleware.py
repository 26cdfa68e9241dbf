import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import resolve, reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from harness import once
from harness.accounts.access import access_of, needed_for
from harness.errors import NeedsAnswer, RatchetError, database_failed
from harness.thin_path import POLICY


class ApiShortcut(MiddlewareMixin):
    """The API has keys of its own, and no use for the sessions, forms and roles below."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if not re.match("/(api|v1)/.", request.path_info):
            return None
        request.get_host()  # Refuses a host that is not ours.
        match = resolve(request.path_info)
        return match.func(request, **match.kwargs)


class RefuseNul(MiddlewareMixin):
    """PostgreSQL cannot so much as look for text that holds a NUL."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "%00" in request.get_full_path():
            return HttpResponse("The address holds a NUL character.", content_type="text/plain", status=400)
        return None


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        # htmx would follow a plain redirect and swap the sign-in page into a panel.
        if request.headers.get("HX-Request"):
            return HttpResponseClientRedirect(reverse("login"))
        return super().handle_no_permission(request, view_func)


class RoleRequired(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], *arguments: Any
    ) -> HttpResponse | None:
        needed = needed_for(view, request.method)
        if not getattr(view, "login_required", True) or access_of(request.user) >= needed:
            return None
        problem = f"That takes the {needed.label.lower()} role. Ask the owner of this Ratchet."
        return render(request, "problem.html", {"problem": problem, "back": _back(request)}, status=403)


class FormsCountOnce(MiddlewareMixin):
    """A form that is sent twice acts once. harness/once.py says how."""

    def process_view(self, request: Any, view: Callable[..., Any], *arguments: Any) -> HttpResponse | None:
        if request.method != "POST" or not request.user.is_authenticated:
            return None
        try:
            request.submission = once.Submission.claim(request)
        except once.Repeated as repeat:
            messages.warning(request, str(repeat))
            return redirect(repeat.location or _back(request))
        except OperationalError as error:
            return _database_failure(error)
        return None

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        if hasattr(request, "submission"):
            with suppress(OperationalError):
                request.submission.finish(response)
        return response


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Content-Security-Policy", POLICY)
        return response


class ExplainErrors(MiddlewareMixin):
    """Turn an expected failure into a question or a message, so that views need not."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError):
            return _database_failure(error)
        if not isinstance(error, RatchetError):
            return None
        back = _back(request)
        if isinstance(error, NeedsAnswer):
            fields = [(name, value) for name, values in request.POST.lists() for value in values]
            return render(request, error.page, {"question": error, "fields": fields, "back": back})
        if request.method != "POST":
            return render(request, "problem.html", {"problem": error, "back": back}, status=400)
        messages.error(request, str(error))
        return once.did_nothing(redirect(back))


def _database_failure(error: OperationalError) -> HttpResponse:
    # Not a page of ours, since drawing one reads the database.
    return HttpResponse(database_failed(error), content_type="text/plain; charset=utf-8", status=503)


def _back(request: HttpRequest) -> str:
    back = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(back, request.get_host()):
        return back
    return reverse("home")
