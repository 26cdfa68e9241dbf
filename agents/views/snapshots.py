from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents import snapshots
from agents.models import Agent, Version
from agents.proposals import screening
from agents.views import changes, versions
from harness import archives
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.uploads import Upload
from harness.web import actor, confirmed, download


def export(request: HttpRequest, name: str, number: int) -> FileResponse:
    version = versions.find(name, number)
    return download(snapshots.export(version), snapshots.file_name(version))


@needs(Access.APPROVER)
def preview(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    upload = Upload.find(pk)
    tree = archives.read_archive(upload.read(), upload.name, snapshots.LARGEST_UNPACKED)
    snapshot = snapshots.read(tree, upload.name)
    if request.method == "POST":
        with transaction.atomic():
            _ask_if_overtaken(request, name, snapshot)
            version = snapshots.take_in(name, snapshot, actor(request), confirmed=confirmed(request))
            upload.use_up()
        messages.success(request, f"Imported as {version}, which is now current.")
        changes.warn_of_held_trials(request, version.agent)
        return redirect(version)
    return render(request, "versions/preview.html", _preview_context(name, upload, snapshot))


def _ask_if_overtaken(request: HttpRequest, name: str, snapshot: snapshots.Snapshot) -> None:
    agent = Agent.objects.filter(name=name).first()
    if agent is None:
        return
    agent.lock()
    if not changes.was_shown(request, agent):
        question = f"{agent.current} became current after you saw the preview. The snapshot will replace it."
        changes.ask_to_replace(request, agent, question, snapshot.files, snapshot.blobs)


def _preview_context(name: str, upload: Upload, snapshot: snapshots.Snapshot) -> dict[str, Any]:
    agent = Agent.objects.filter(name=name).first()
    if agent:
        findings = [vars(found) for found in screening.warnings(agent.current, snapshot.files)]
        number = snapshot.number_in(agent)
        question = snapshot.question_for(agent)
    else:
        findings = []
        number = snapshot.number
        question = ""
    owner = agent or Agent(pk=0)
    return {
        "name": name,
        "upload": upload,
        "existing": agent,
        "incoming": Version(agent=owner, files=snapshot.files, blobs=snapshot.blobs, findings=findings),
        "number": number,
        "question": question,
    }
