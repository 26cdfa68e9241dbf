import io
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.live import marking, retention
from agents.logs import job, sampling
from agents.logs.forms import ImportForm, SampleForm, UploadForm
from agents.logs.importing import MOST_PROBLEMS, Preview
from agents.models import Agent
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.errors import RatchetError
from harness.forms import errors_on
from harness.jobs.models import Job
from harness.sorting import sort_query
from harness.text import count
from harness.uploads import Upload
from harness.web import actor, ask_first, page_of, posted, typed

# An upload is not masked yet, so only the person who sent it may see its preview.
OWN_UPLOADS = "log uploads"
COLUMNS = {
    "file": "name",
    "added": "added",
    "known": "known",
    "unreadable": "unreadable",
    "time": "created_at",
}


def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            return to_preview(request, agent, form.cleaned_data["file"])
    sample_form = SampleForm()
    sample = typed(request, sample_form, "sample")["sample"]
    context = {
        "agent": agent,
        "form": form,
        "sample_form": sample_form,
        "page": page_of(request, sort_query(request, agent.log_imports.all(), COLUMNS), 20),
        "unsampled": sampling.unsampled(agent).count(),
        "estimate": sampling.estimate(agent, sample) if agent.model_for("judge") else None,
        "jobs": agent.jobs().filter(kind__in=["import_logs", "score_logs"], state__in=Job.ACTIVE),
    }
    return render(request, "live/logs.html", context)


def to_preview(request: HttpRequest, agent: Agent, file: Any) -> HttpResponse:
    upload = Upload.keep(file)
    request.session[OWN_UPLOADS] = [*request.session.get(OWN_UPLOADS, [])[-20:], upload.pk]
    return redirect("preview_logs", agent.name, upload.pk)


def preview(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    if pk not in request.session.get(OWN_UPLOADS, []):
        raise Http404
    upload = Upload.find(pk)
    encoding = (request.POST or request.GET).get("encoding", "").strip() or "UTF-8"
    context: dict[str, Any] = {"agent": agent, "upload": upload, "encoding": encoding}
    try:
        found = Preview.of(agent, io.BytesIO(upload.read()), upload.name, encoding)
    except RatchetError as error:
        context["problem"] = error
        return render(request, "live/log_preview.html", context)
    form = ImportForm(posted(request), agent, encoding)
    chosen = typed(request, form, "sample")["sample"]
    sample = min(chosen, len(found.replies)) if found.is_whole else chosen
    estimate = marking.estimate(agent, found.usual_length) * sample
    if form.is_valid():
        with errors_on(form):
            return redirect(job.start(agent, upload, form.choices(), estimate, actor(request)))
    context |= {
        "form": form,
        "found": found,
        "rows": found.rows(agent, mask=True),
        "problems": [agent.hide(str(problem)) for problem in found.problems[:MOST_PROBLEMS]],
        "estimate": estimate,
        "has_judge": bool(agent.model_for("judge")),
        "keep_days": agent.settings.keep_replies_days,
    }
    return render(request, "live/log_preview.html", context)


@require_POST
def score(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = SampleForm(request.POST)
    sampling.check_size(form.cleaned_data["sample"] if form.is_valid() else 0)
    return redirect(sampling.start(agent, form.cleaned_data["sample"]))


@needs(Access.APPROVER)
@require_POST
def remove(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    record = agent.log_imports.filter(pk=pk).first()
    if record:
        replies = count(record.replies.count(), "reply", "replies")
        question = f"This deletes the {replies} from {record.name}, with their scores and feedback, for good."
        ask_first(request, f"{question} {retention.NOT_ERASED}")
        retention.remove_import(record, actor(request))
    messages.success(request, "The import is removed.")
    return redirect("logs", name)
