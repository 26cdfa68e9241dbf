"""A new agent's first reply. The page asks for it once it is shown, since a local model may have to be downloaded."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents import playground
from agents.models import Agent
from agents.runtime.prompt import all_variables
from agents.variable_fields import MessageForm
from harness.forms import errors_on
from harness.llm.embedded import client as embedded
from harness.llm.endpoints import LOCAL, is_local
from harness.web import posted

# In the session: the agent, the message, and its trace once it has been sent.
FIRST_MESSAGE = "first message"


def send_soon(request: HttpRequest, agent: Agent, message: str) -> HttpResponse:
    request.session[FIRST_MESSAGE] = {"agent": agent.pk, "message": message}
    return redirect("first_reply", agent.name)


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    kept = request.session.get(FIRST_MESSAGE, {})
    if kept.get("agent") != agent.pk:
        kept = {}
    form = MessageForm(posted(request), initial={"message": kept.get("message")})
    form.add_variables(all_variables(agent.current.files))
    context: dict[str, Any] = {"agent": agent, "form": form}
    if form.is_valid():
        with errors_on(form):
            context |= _answer(request, agent, form)
    elif not form.is_bound and "trace" in kept:
        context["trace"] = agent.traces.filter(pk=kept["trace"]).first()
    elif not form.is_bound and kept.get("message") and not form.variable_fields():
        context["waiting"] = "Sending your message"
    return render(request, "agents/first_reply.html", context)


def _answer(request: HttpRequest, agent: Agent, form: MessageForm) -> dict[str, Any]:
    if is_local(agent.current.model):
        model_id = agent.current.model.removeprefix(LOCAL)
        status = embedded.peek(model_id, restart="loading" not in request.POST)
        if status.phase != "ready":
            return {"waiting": embedded.describe(model_id, status), "is_loading": True}
    message = form.cleaned_data["message"]
    [trace] = playground.answers(agent, [agent.current], message, form.typed_variables())
    request.session[FIRST_MESSAGE] = {"agent": agent.pk, "message": message, "trace": trace.pk}
    return {"trace": trace}
