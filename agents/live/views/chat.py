"""Talk to an agent from the dashboard."""

import secrets
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.live import conversations
from agents.models import Agent
from agents.models.conversation import was_given
from agents.runtime.prompt import all_variables
from agents.variable_fields import MessageForm
from harness.forms import errors_on
from harness.web import actor, posted


class ChatForm(MessageForm):
    pass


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
            message = form.cleaned_data["message"]
            conversations.say(agent, conversation_key, message, form.typed_variables(), actor(request))
            return redirect("chat", name, key)
    conversation = agent.conversations.filter(key=conversation_key).first()
    replies: Any = []
    if conversation:
        replies = [
            reply for reply in conversation.replies.order_by("pk") if was_given(reply.state, reply.note)
        ]
    context = {"agent": agent, "form": form, "conversation": conversation, "replies": replies}
    return render(request, "live/chat.html", context)
