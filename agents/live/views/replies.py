import secrets
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live import conversations, retention
from agents.live.reply_filter import MOST_LISTED, ReplyFilter
from agents.models import Agent, Reply, Score
from agents.models.conversation import was_given
from agents.runtime.prompt import all_variables
from agents.variable_fields import MessageForm
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.text import count
from harness.web import actor, ask_first, page_of, posted


class ChatForm(MessageForm):
    pass


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = ReplyFilter(request.GET)
    ids = form.newest(agent)
    page = page_of(request, ids)
    replies = Reply.objects.filter(pk__in=list(page)).order_by("-pk").defer("context", "tool_calls")
    context = {
        "agent": agent,
        "form": form,
        "page": page,
        "theme": agent.themes.filter(pk=form.cleaned_data.get("theme") or 0).first(),
        "log_import": agent.log_imports.filter(pk=form.cleaned_data.get("log") or 0).first(),
        "is_cut": len(ids) == MOST_LISTED,
        "replies": replies.prefetch_related("version", "scores", "feedback"),
    }
    return render(request, "live/replies.html", context)


def imported(request: HttpRequest, name: str, number: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    scores = Score.objects.filter(version__agent=agent, version__number=number, reply=None).order_by("-pk")
    context = {"agent": agent, "number": number, "page": page_of(request, scores)}
    return render(request, "live/imported.html", context)


def detail(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    reply = get_object_or_404(Reply, agent__name=name, pk=pk)
    context = {"agent": reply.agent, "reply": reply, "score": reply.scores.first()}
    return render(request, "live/reply.html", context)


def new_chat(request: HttpRequest, name: str) -> HttpResponse:
    return redirect("chat", name, secrets.token_hex(6))


def chat(request: HttpRequest, name: str, key: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    conversation_key = f"chat:{key[:100]}"
    conversation = agent.conversations.filter(key=conversation_key).first()
    last = conversation.replies.last() if conversation else None
    form = ChatForm(posted(request))
    version = last.version if last and last.version else agent.current
    form.add_variables(all_variables(version.files), last.vars if last else {})
    if form.is_valid():
        with errors_on(form):
            conversations.say(agent, conversation_key, form.cleaned_data["message"], form.typed_variables())
            return redirect("chat", name, key)
    conversation = agent.conversations.filter(key=conversation_key).first()
    replies: Any = []
    if conversation:
        replies = [
            reply for reply in conversation.replies.order_by("pk") if was_given(reply.state, reply.note)
        ]
    context = {"agent": agent, "form": form, "conversation": conversation, "replies": replies}
    return render(request, "live/chat.html", context)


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
