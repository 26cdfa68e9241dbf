from typing import Any

from django.contrib import messages
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.llm import doctor
from harness.llm.calls import Request
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import resolve
from harness.llm.forms import PriceForm, ProviderForm
from harness.llm.models import Price, Provider
from harness.secrets import is_real_key
from harness.skills.models import PURPOSES
from harness.sorting import sort_query
from harness.web import ask_first, posted


@needs(Access.OWNER, to_read=Access.OWNER)
def prices(request: HttpRequest) -> HttpResponse:
    form = PriceForm(posted(request))
    if form.is_valid():
        price = form.save()
        messages.success(
            request, f"Saved. From now on it applies where a model is named exactly {price.model}."
        )
        return redirect("prices")
    listed = Price.objects.annotate(
        cached=Coalesce("cached_input", "input"), thinking=Coalesce("reasoning", "output")
    )
    fields = {name: name for name in ("model", "input", "output", "cached")} | {"reasoning": "thinking"}
    context = {"form": form, "prices": sort_query(request, listed, fields)}
    return render(request, "settings/prices.html", context)


@needs(Access.OWNER)
@require_POST
def delete_price(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(Price, pk=pk).delete()
    return redirect("prices")


@needs(Access.OWNER)
def providers(request: HttpRequest) -> HttpResponse:
    form = ProviderForm(posted(request))
    if form.is_valid():
        provider = form.save()
        messages.success(request, f"Saved. Name its models as {provider.name}/<model id>.")
        _say_what_became_of(form.cleaned_data["key"], provider, request)
        return redirect("settings")
    context = {"form": form, "providers": Provider.objects.all(), "skills": PURPOSES}
    return render(request, "settings/index.html", context)


def _say_what_became_of(typed_key: str, provider: Provider, request: HttpRequest) -> None:
    if typed_key and not is_real_key(typed_key):
        messages.warning(
            request, "That key is too ordinary to hide, so traces and exports show it where it occurs."
        )
    elif provider.encrypted_key and not typed_key:
        place = provider.base_url or "the provider's own address"
        messages.warning(request, f"Its stored key is kept, and is sent to {place}.")


@needs(Access.OWNER)
@require_POST
def delete_provider(request: HttpRequest, pk: int) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=pk)
    ask_first(request, f"Removing {provider.name} forgets its URL and key.")
    provider.delete()
    return redirect("settings")


@require_POST
def test_model(request: HttpRequest) -> HttpResponse:
    return test_result(request, None)


def test_result(request: HttpRequest, settings: Request | None) -> HttpResponse:
    """Make the doctor's calls. While a local model downloads, the fragment asks again by itself."""
    field = request.POST.get("field", "model")
    name = request.POST.get(field, "").strip() or request.POST.get("default", "")
    context: dict[str, Any] = {"name": name}
    try:
        context |= _try_model(name, settings, restart="waiting" not in request.POST)
    except RatchetError as error:
        context["problem"] = error
    return render(request, "settings/test_result.html", context)


def _try_model(name: str, settings: Request | None, *, restart: bool) -> dict[str, Any]:
    if not name:
        raise RatchetError("Name a model first.")
    endpoint = resolve(name)
    if endpoint.is_local:
        status = embedded.peek(endpoint.local_id, restart=restart)
        if status.phase != "ready":
            return {"waiting": embedded.describe(endpoint.local_id, status)}
    return {"report": doctor.examine(name, settings)}
