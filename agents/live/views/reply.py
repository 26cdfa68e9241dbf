"""One reply, and the conversation that it is part of."""

from typing import NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live import retention
from agents.live.reply_query import OLDEST_FIRST, in_order
from agents.models import Reply
from agents.models.conversation import ONLY_TOOLS
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.text import count
from harness.web import actor, ask_first

REPLIES_A_PAGE = 20


class Turn(NamedTuple):
    reply: Reply
    # False after a reply that only called tools, since the next one answers the same message.
    has_new_message: bool


def detail(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    reply = get_object_or_404(Reply, agent__name=name, pk=pk)
    context = {
        "agent": reply.agent,
        "reply": reply,
        "score": reply.scores.first(),
        "conversation_length": reply.conversation.replies.count(),
    }
    return render(request, "live/reply.html", context)


def conversation(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    """It opens at the page that holds the reply."""
    reply = get_object_or_404(Reply, agent__name=name, pk=pk)
    replies = reply.conversation.replies.order_by(*OLDEST_FIRST)
    earlier = replies.filter(Q(created_at__lt=reply.created_at) | Q(created_at=reply.created_at, pk__lt=pk))
    pages = Paginator(replies.values_list("pk", flat=True), REPLIES_A_PAGE)
    page = pages.get_page(request.GET.get("page") or earlier.count() // REPLIES_A_PAGE + 1)
    context = {"agent": reply.agent, "chosen": reply, "page": page, "turns": _turns(in_order(list(page)))}
    return render(request, "live/conversation.html", context)


def _turns(replies: list[Reply]) -> list[Turn]:
    turns = []
    unanswered = None
    for reply in replies:
        turns.append(Turn(reply, has_new_message=reply.message != unanswered))
        unanswered = reply.message if reply.note == ONLY_TOOLS else None
    return turns


def footer(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    reply = get_object_or_404(Reply, agent__name=name, pk=pk)
    return render(request, "live/reply_footer.html", {"agent": reply.agent, "reply": reply})


@require_POST
def rate(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    reply = get_object_or_404(Reply, agent__name=name, pk=pk)
    reply.give_feedback("rating", request.POST.get("rating") == "up", actor(request))
    return footer(request, name, pk)


@needs(Access.APPROVER)
@require_POST
def erase_conversation(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    reply = Reply.objects.filter(agent__name=name, pk=pk).first()
    if reply:
        conversation = reply.conversation
        replies = count(conversation.replies.count(), "reply", "replies")
        question = f"This erases the conversation's {replies}, with traces, scores and feedback, for good."
        ask_first(request, f"{question} {retention.NOT_ERASED}")
        retention.erase(reply.agent, conversation.key, actor(request))
    messages.success(request, "The conversation is erased.")
    return redirect("replies", name)
