"""An agent's live results as files."""

from django.http import FileResponse, HttpRequest
from django.shortcuts import get_object_or_404

from agents.live import inngest_format, summary
from agents.models import Agent
from harness import archives
from harness.web import download


def export_summary(request: HttpRequest, name: str) -> FileResponse:
    agent = get_object_or_404(Agent, name=name)
    return download(summary.as_it_stands(agent).encode(), "performance-summary.md")


def export_workspace(request: HttpRequest, name: str) -> FileResponse:
    agent = get_object_or_404(Agent, name=name)
    tree = inngest_format.export(agent)
    archive = archives.pack({f"workspace/{path}": data for path, data in tree.items()})
    return download(archive, f"{name}-workspace.tar.gz")
