from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.trash.models import KEPT, Deletable, deleted
from harness.web import actor, ask_first

UNDO = f"An approver can undo that on the Activity page for {KEPT.days} days."


def _find(kind: str, pk: int) -> Any:
    for row in deleted(pk=pk):
        if row.kind == kind:
            return row
    raise Http404


def delete(request: HttpRequest, row: Deletable, contents: str) -> None:
    ask_first(request, f"Deleting {row.name} also deletes {contents}, and cancels its jobs. {UNDO}")
    row.trash(actor(request))
    messages.success(request, f"Deleted {row.deleted_name}. {UNDO}")


@needs(Access.APPROVER)
@require_POST
def restore(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    row = _find(kind, pk)
    name = row.deleted_name
    row.restore(actor(request))
    if row.name == name:
        messages.success(request, f"Restored {name}.")
    else:
        messages.warning(request, f"Restored {name} as {row.name}, since another {kind} has its name now.")
    return redirect(row)


@needs(Access.APPROVER)
@require_POST
def erase(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    row = _find(kind, pk)
    ask_first(request, f"Erasing {row.deleted_name} cannot be undone. Only its entries in Activity stay.")
    row.erase(actor(request))
    return redirect("activity")
