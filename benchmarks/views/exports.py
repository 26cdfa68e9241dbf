from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from agents.models import Agent
from benchmarks.evaluator.models import Evaluation
from benchmarks.formats import agent_archive, exports, folder_export
from benchmarks.formats.scoreboards import Generation
from benchmarks.views.benchmarks import find
from harness import archives
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.web import confirmed, download


@needs(Access.VIEWER)
@require_POST
def agent(request: HttpRequest, name: str) -> FileResponse:
    agent = get_object_or_404(Agent, name=name)
    archive = agent_archive.export(agent, confirmed=confirmed(request))
    return download(archive, agent_archive.file_name(agent))


def folder(request: HttpRequest, name: str, slug: str) -> FileResponse:
    traces = "traces" in request.GET
    generation: Generation = "current"
    if request.GET.get("generation") == "v2":
        generation = "v2"
    tree = folder_export.export(find(name, slug), generation, traces=traces)
    wrapper = name if traces else slug
    archive = archives.pack({f"{wrapper}/{path}": data for path, data in tree.items()})
    return download(archive, f"{slug}.tar.gz")


def cases(request: HttpRequest, name: str, slug: str, kind: str) -> FileResponse:
    return download(exports.cases(find(name, slug), kind), f"{slug}.{kind}")


def results(request: HttpRequest, pk: int, kind: str) -> FileResponse:
    evaluation = get_object_or_404(Evaluation.visible(), pk=pk)
    return download(exports.results(evaluation, kind), f"evaluation-{pk}.{kind}")
