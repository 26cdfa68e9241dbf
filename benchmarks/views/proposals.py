from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.forms import VersionForm
from agents.merging import Settlement
from agents.models import Agent, Proposal, lineage
from agents.views import changes
from benchmarks import proposing, start
from benchmarks.cases.models import Benchmark
from benchmarks.comparison_forms import ProposalForm
from benchmarks.replay import start as replays
from harness.forms import errors_on
from harness.web import actor, number_in, posted


def new(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    parent = changes.seen_version(request, agent) or agent.current
    form = ProposalForm(posted(request), parent)
    form.initial.update({name: request.GET[name] for name in ("model", "margin") if name in request.GET})
    benchmark = request.POST.get("benchmark", request.GET.get("benchmark"))
    if form.is_valid() and "review" not in request.POST:
        with errors_on(form):
            data = form.cleaned_data
            files = lineage.merged(parent, form.edited_files(), agent.current, Settlement(request.POST))
            options = {"margin": data["margin"], "all_cases": data["all_cases"], "author": actor(request)}
            return redirect(proposing.propose(agent, files, data["note"], benchmark, **options))
    outlook = proposing.outlook(agent, benchmark, *form.as_it_stands())
    return render(request, "proposals/new.html", {"agent": agent, "form": form} | outlook)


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


@require_POST
def replay(request: HttpRequest, pk: int) -> HttpResponse:
    proposal = get_object_or_404(Proposal.visible(), pk=pk)
    replays.replay(proposal, number_in(request.POST.get("sample", replays.USUAL_SAMPLE)) or 0)
    return redirect(proposal)
