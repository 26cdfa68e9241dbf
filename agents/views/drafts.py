from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents import creation
from agents.forms import DraftForm, RequirementForm
from agents.models.agent import default_model
from harness.accounts.access import access_of
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.jobs.models import Job
from harness.llm import suggestions
from harness.web import actor, posted


def new(request: HttpRequest) -> HttpResponse:
    suggested = (found.models.optimizer for found in suggestions.find_providers() if found.models)
    model = default_model("optimizer") or next(suggested, "")
    form = RequirementForm(posted(request), initial={"model": model})
    if form.is_valid():
        with errors_on(form):
            return redirect(creation.start(**form.cleaned_data))
    return render(request, "agents/describe.html", {"form": form})


def review(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk, kind="create", state=Job.State.DONE)
    form = DraftForm(posted(request), job, may_use_shell=access_of(request.user) >= Access.APPROVER)
    if form.is_valid():
        with errors_on(form):
            return redirect(form.save(actor(request)))
    return render(request, "agents/draft.html", {"form": form})
