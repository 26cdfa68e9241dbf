"""Who may do what. Unless a view says otherwise, a viewer may read it and an editor may post to it."""

from collections.abc import Callable
from typing import Any, TypeVar

from harness.accounts.models import Access

V = TypeVar("V", bound=Callable[..., Any])


def needs(to_post: Access, *, to_read: Access = Access.VIEWER) -> Callable[[V], V]:
    def mark(view: V) -> V:
        vars(view)["access"] = (to_read, to_post)
        return view

    return mark


def needed_for(view: Callable[..., Any], method: str | None) -> Access:
    to_read, to_post = getattr(view, "access", (Access.VIEWER, Access.EDITOR))
    if method in ("GET", "HEAD"):
        return Access(to_read)
    return Access(to_post)


def access_of(user: Any) -> Access:
    if user.is_superuser:
        return Access.OWNER
    if hasattr(user, "member"):
        return Access(user.member.access)
    return Access.VIEWER
