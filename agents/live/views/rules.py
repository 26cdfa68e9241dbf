"""An agent's live rules."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live import dimension_drafts
from agents.live.forms import LiveSettingsForm
from agents.models import Agent
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.web import actor, ask_first, number_in, posted


@needs(Access.APPROVER)
def settings(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = LiveSettingsForm(posted(request), agent.settings)
    if form.is_valid():
        if form.what_would_go():
            ask_first(request, form.what_would_go())
        form.instance.store()
        if form.changes():
            agent.log("changed the live settings", actor(request), form.changes())
        messages.success(request, "Saved.")
        return redirect("live", name)
    draft = dimension_drafts.text_of(agent, number_in(request.GET.get("draft")))
    if draft and not form.is_bound:
        form.offer(draft)
    return render(request, "live/settings.html", {"agent": agent, "form": form, "is_draft": bool(draft)})


@needs(Access.APPROVER)
@require_POST
def draft_dimensions(request: HttpRequest, name: str) -> HttpResponse:
    return redirect(dimension_drafts.start(get_object_or_404(Agent, name=name)))
