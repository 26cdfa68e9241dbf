from django import forms
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.merging import Settlement
from agents.models import Agent, Comment, Proposal, comment
from agents.proposals import corrections
from agents.views import changes
from harness import panels
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import TextArea
from harness.sorting import sort_query
from harness.text import storable
from harness.web import actor, confirmed, page_of, posted

SORTS = {
    "number": "pk",
    "agent": "agent__name",
    "author": "author_in_lower_case",
    "state": "state",
    "made": "created_at",
}


class CommentForm(forms.Form):
    text = TextArea(
        label="Your comment",
        rows=3,
        max_length=comment.LONGEST,
        help_text="For the people here. No model reads it.",
    )


def index(request: HttpRequest) -> HttpResponse:
    proposals = Proposal.for_lists()
    name = request.GET.get("agent")
    if name:
        proposals = proposals.filter(agent__name=name)
    waiting = proposals.filter(state=Proposal.State.PENDING).count()
    state = request.GET.get("state")
    if state:
        proposals = proposals.filter(state=state)
    sortable = proposals.alias(author_in_lower_case=Lower("written_by"))
    context = {
        "page": page_of(request, sort_query(request, sortable, SORTS)),
        "waiting": waiting,
        "states": Proposal.State.choices,
        "agent_names": Agent.objects.values_list("name", flat=True),
    }
    return render(request, "proposals/index.html", context)


def detail(request: HttpRequest, pk: int) -> HttpResponse:
    """A POST adds a comment."""
    # Its label, its buttons and its evidence all read these.
    proposals = Proposal.visible().select_related("agent", "parent", "candidate")
    proposal = get_object_or_404(proposals.prefetch_related("challenges", "replays"), pk=pk)
    proposal.parent.agent = proposal.candidate.agent = proposal.agent
    if panels.pop_flag(request):
        return render(request, "proposals/case_by_case.html", {"proposal": proposal})
    form = CommentForm(posted(request))
    if form.is_valid():
        Comment.add(proposal, actor(request), storable(form.cleaned_data["text"]))
        return redirect(f"{proposal.get_absolute_url()}#comments")
    context = {"proposal": proposal, "agent": proposal.agent, "form": form}
    return render(request, "proposals/detail.html", context)


@needs(Access.APPROVER)
@require_POST
def approve(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    settlement = Settlement(request.POST)
    is_sure = confirmed(request) and changes.was_shown(request, proposal.agent)
    if "trial" in request.POST:
        version = proposal.approve_for_trial(actor(request), confirmed=is_sure, settlement=settlement)
        messages.success(request, f"Approved as {version}, on trial. {proposal.reason}")
        return redirect("live", proposal.agent.name)
    version = proposal.approve(actor(request), confirmed=is_sure, settlement=settlement)
    messages.success(request, f"Approved as {version}. {proposal.reason}")
    changes.warn_of_held_trials(request, proposal.agent)
    return redirect(proposal.agent)


@needs(Access.APPROVER)
@require_POST
def reject(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    proposal.reject(actor(request), storable(request.POST.get("reason", "").strip()))
    messages.success(request, "Rejected. The optimizer will not offer this change again.")
    return redirect(proposal)


@needs(Access.APPROVER)
@require_POST
def override(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    proposal.unblock(actor(request), storable(request.POST.get("reason", "")))
    return redirect(proposal)


@require_POST
def correct(request: HttpRequest, name: str, pk: int | None = None) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    reply = None
    if pk:
        reply = get_object_or_404(agent.replies, pk=pk)
    return redirect(corrections.start(agent, request.POST.get("correction", ""), reply, actor(request)))
