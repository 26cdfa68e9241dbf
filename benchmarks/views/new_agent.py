"""New agent: from how it runs to its first result."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents import connections
from agents.logs import views as logs
from agents.models import Agent
from agents.views import first_reply
from benchmarks.new_agent_form import FirstStepsForm
from benchmarks.views import imports
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.web import actor, posted


def new(request: HttpRequest) -> HttpResponse:
    form = FirstStepsForm(posted(request), request.FILES or None)
    if form.is_valid():
        if form.cleaned_data["target"] and access_of(request.user) < Access.OWNER:
            raise PermissionDenied
        with errors_on(form), transaction.atomic():
            agent = form.save(actor(request))
            connections.set_target(agent, form.program(), actor(request))
            return _to_first_result(request, agent, form)
    return render(request, "agents/new.html", {"form": form})


def _to_first_result(request: HttpRequest, agent: Agent, form: FirstStepsForm) -> HttpResponse:
    data = form.cleaned_data
    if not data["way"]:
        return redirect(agent)
    if data["logs"]:
        return logs.to_preview(request, agent, data["logs"])
    if data["cases"]:
        return imports.import_benchmark(request, agent, data["cases"], evaluate=True)
    return first_reply.send_soon(request, agent, data["message"])
