"""What every route shares: the token, the role, and the refusal of parameters that it does not take."""

from collections.abc import Callable, Collection
from typing import Any, get_type_hints

from django.http import HttpRequest
from ninja import Router
from ninja.security import HttpBearer

from agents.live.views.api_base import Refusal, bearer_secret
from agents.models.key import KEY_PREFIX
from benchmarks.api.schemas import Failure
from harness.accounts.access import access_of, needed_for
from harness.accounts.models import Access, Token
from harness.errors import RatchetError
from harness.text import trim

SEND_A_TOKEN = (
    "Send `Authorization: Bearer TOKEN`, with a personal token from your account page "
    "or from `ratchet create_token USERNAME`."
)
# What the description lists for every route, and what more for one that changes something.
FAILURES = frozenset({400, 401, 404})
POST_FAILURES = FAILURES | {403, 413}


class Routes(Router):
    """A view takes `body`, `query` and its path's parts. As on a page, `needs` marks one that wants another role."""

    def add_api_operation(
        self, path: str, methods: list[str], view_func: Callable[..., Any], **options: Any
    ) -> None:
        (method,) = methods
        role = needed_for(view_func, method)
        query = get_type_hints(view_func).get("query")
        responses = options["response"]
        if not isinstance(responses, dict):
            responses = {200: responses}
        failures = POST_FAILURES if method == "POST" else FAILURES
        options |= {
            "auth": PersonalToken(role, query.model_fields if query else ()),
            "response": responses | dict.fromkeys(failures, Failure),
            "operation_id": view_func.__name__,
            "description": f"{view_func.__doc__ or ''}\n\nIt takes the {role.label.lower()} role.".strip(),
        }
        super().add_api_operation(path, methods, view_func, **options)


class PersonalToken(HttpBearer):
    """Lets a request in to one route, and makes the token's person its `user`."""

    def __init__(self, role: Access, parameters: Collection[str]) -> None:
        super().__init__()
        self.role = role
        self.parameters = parameters

    def __call__(self, request: HttpRequest) -> Token:
        token = self.authenticate(request, bearer_secret(request))
        request.user = token.user
        self._check_role(access_of(token.user))
        self._check_parameters(request)
        return token

    def authenticate(self, request: HttpRequest, token: str) -> Token:
        found = Token.find(token)
        if found:
            return found
        message = f"{_mistake(request, token)} {SEND_A_TOKEN}".strip()
        raise Refusal(401, "invalid_token", message, **{"WWW-Authenticate": "Bearer"})

    def _check_role(self, held: Access) -> None:
        if held < self.role:
            problem = f"That takes the {self.role.label.lower()} role, and yours is {held.label.lower()}."
            raise Refusal(403, "role_required", f"{problem} Ask the owner of this Ratchet.")

    def _check_parameters(self, request: HttpRequest) -> None:
        """Ninja would pass over one that is misspelt or repeated."""
        for name, values in request.GET.lists():
            if name not in self.parameters:
                known = ", ".join(self.parameters) or "none"
                raise RatchetError(f"There is no parameter “{trim(name, 100)}”. This route takes: {known}.")
            if len(values) > 1:
                raise RatchetError(f"Give the parameter “{name}” only once.")


def _mistake(request: HttpRequest, secret: str) -> str:
    if secret.startswith(KEY_PREFIX):
        return "That is an agent's key, which opens only that agent's own routes."
    if secret:
        return "That token is unknown, or has been revoked."
    if request.COOKIES:
        return "Being signed in to the dashboard opens nothing here."
    return ""
