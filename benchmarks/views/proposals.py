from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.forms import VersionForm
from agents.merging import Settlement
from agents.models import Agent, Proposal, lineage
from agents.views import changes
from benchmarks import start
from benchmarks.cases.models import Benchmark
from harness.forms import errors_on
from harness.web import actor, posted


def new(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    parent = changes.seen_version(request, agent) or agent.current
    form = VersionForm(posted(request), parent)
    if form.is_valid() and "review" not in request.POST:
        with errors_on(form):
            benchmark = request.POST.get("benchmark")
            files = lineage.merged(parent, form.edited_files(), agent.current, Settlement(request.POST))
            proposal, _ = start.propose(agent, files, form.cleaned_data["note"], benchmark)
            return redirect(proposal)
    return render(request, "proposals/new.html", {"agent": agent, "form": form})


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    form = VersionForm(posted(request), proposal.candidate)
    if form.is_valid():
        with errors_on(form):
            note = form.cleaned_data["note"]
            successor = start.try_again(
                proposal, actor(request), form.edited_files(), note, Settlement(request.POST)
            )
            return redirect(successor)
    context = {"agent": proposal.agent, "proposal": proposal, "form": form}
    return render(request, "proposals/edit.html", context)


@require_POST
def reevaluate(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    return redirect(start.try_again(proposal, actor(request), settlement=Settlement(request.POST)))


@require_POST
def measure(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    benchmark = Benchmark.named(proposal.agent, request.POST.get("benchmark", ""))
    start.challenge_once(proposal, benchmark)
    return redirect(proposal)
