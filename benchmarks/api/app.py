"""The API that takes personal tokens, put together. This module is also its URLconf."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed, JsonResponse
from django.urls import Resolver404, path, resolve
from django.views.decorators.http import require_safe
from ninja import NinjaAPI

from agents.live.views.api_base import Refusal
from benchmarks.api import agents, cases, jobs, live, proposals, scores
from benchmarks.api.errors import StrictParser, refusal_of

PREFIX = "/api/v1/"


class Api(NinjaAPI):
    def on_exception(self, request: HttpRequest, exc: Any) -> JsonResponse:
        return refusal_of(exc).response()


api = Api(
    title="Ratchet",
    version="1",
    description="Make a personal token on your account page, or with `ratchet create_token USERNAME`.",
    parser=StrictParser(),
    # Ninja's own routes need its URLs in the root URLconf, and its docs page loads from a CDN.
    openapi_url=None,
)
for module in (agents, scores, live, cases, jobs, proposals):
    api.add_router("", module.router)


@cache
def _description() -> dict[str, Any]:
    return api.get_openapi_schema(path_prefix=PREFIX)


@require_safe
def describe(request: HttpRequest) -> JsonResponse:
    return JsonResponse(_description())


urlpatterns = [
    path("api/v1/openapi.json", describe),
    path("api/v1/", api.urls),
]


def answer(request: HttpRequest) -> HttpResponseBase:
    try:
        match = resolve(request.path_info, __name__)
    except Resolver404:
        return _no_such_route()
    if match.url_name == "api-root":
        return _no_such_route()
    response: HttpResponseBase = match.func(request, **match.kwargs)
    if isinstance(response, HttpResponseNotAllowed):
        allowed = response["Allow"]
        return Refusal(405, "method_not_allowed", f"Use {allowed}.", Allow=allowed).response()
    return response


def _no_such_route() -> JsonResponse:
    return Refusal(404, "unknown_url", f"There is no such route. {PREFIX}openapi.json lists them.").response()
