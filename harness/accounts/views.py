from collections.abc import Callable
from operator import attrgetter
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from harness import once
from harness.accounts import owner, team
from harness.accounts.access import access_of, needs
from harness.accounts.forms import AccessForm, MemberForm, OwnerForm, SignInForm
from harness.accounts.models import Access, Token
from harness.sorting import sort_list
from harness.web import ask_first, posted


class SignIn(LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error("__all__", "throttled"):
            response.status_code = 429
        return response

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(needs_owner=owner.setup_path() is not None, **kwargs)


@login_not_required
@transaction.atomic
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not owner.opens_setup(token):
        messages.error(request, "That link has been used, or belongs to another install.")
        return redirect("login")
    form = OwnerForm(posted(request))
    if form.is_valid():
        login(request, form.save())
        return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


@needs(Access.VIEWER)
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    if "label" in request.POST:
        new_token = Token.issue(request.user, request.POST["label"])
        return once.acted(_account(request, PasswordChangeForm(request.user), new_token), request.path)
    form = PasswordChangeForm(request.user, posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("home")
    return _account(request, form)


def _account(request: HttpRequest, form: PasswordChangeForm, new_token: str = "") -> HttpResponse:
    form.fields["new_password1"].help_text = "At least 8 characters."
    # On a phone, the focus would scroll a new token out of sight.
    form.fields["old_password"].widget.attrs["autofocus"] = not new_token
    context = {
        "form": form,
        "role": access_of(form.user).label,
        "tokens": Token.objects.filter(user=form.user.pk),
        "new_token": new_token,
        "base": request.build_absolute_uri("/"),
    }
    return render(request, "accounts/account.html", context)


@needs(Access.VIEWER)
@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, user=request.user.pk, pk=pk)
    ask_first(request, f"Anything that uses the token ending in {token.ending} stops working at once.")
    token.revoke()
    return redirect("account")


@needs(Access.OWNER, to_read=Access.OWNER)
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    form = MemberForm(posted(request))
    if form.is_valid():
        password = team.add(form.instance, form.cleaned_data["access"])
        return once.acted(_people(request, MemberForm(), form.instance, password), request.path)
    return _people(request, form)


def _people(
    request: HttpRequest, form: MemberForm, whose: User | None = None, password: str = ""
) -> HttpResponse:
    users = User.objects.select_related("member").order_by("pk")
    keys: dict[str, Callable[[User], Any]] = {
        "name": lambda user: user.username.lower(),
        "seen": attrgetter("last_login"),
        "role": access_of,
    }
    context = {"form": form, "people": sort_list(request, users, keys), "whose": whose, "password": password}
    return render(request, "accounts/people.html", context)


@needs(Access.OWNER)
@never_cache
@require_POST
def person(request: HttpRequest, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk, is_superuser=False)
    form = AccessForm(request.POST)
    if "reset" in request.POST:
        ask_first(
            request, f"{user} will be signed out, and need the new password. Their tokens stop working."
        )
        return once.acted(_people(request, MemberForm(), user, team.reset_password(user)), reverse("people"))
    if "remove" in request.POST:
        ask_first(request, f"{user} will be signed out for good. Their name stays in the activity log.")
        user.delete()
    elif form.is_valid():
        team.set_access(user, form.cleaned_data["access"])
        messages.success(request, "Saved.")
    return redirect("people")
