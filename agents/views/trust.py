"""Pages on whether the judge can be believed: its audits, and people's own blind marks."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.audit import job, probes
from agents.live import feedback_metrics, reviews
from agents.models import Agent, Audit
from harness.forms import errors_on
from harness.sorting import sort_query
from harness.text import check_size
from harness.web import actor, page_of, posted

AUDIT_SORTS = {"result": "passed", "when": "created_at"}
PROBE_SORTS = {"kind": "kind", "score": "composite"}


class AuditForm(forms.Form):
    pairs = forms.FileField(
        label="Human preferences, if you have some",
        required=False,
        help_text="JSON with input, output_1, output_2 and label (1 or 2). Each pair costs two more calls.",
    )


class ReviewForm(forms.Form):
    reply = forms.CharField()
    mark = forms.IntegerField(min_value=0, max_value=10)


def judge(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = AuditForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            pairs = []
            file = form.cleaned_data["pairs"]
            if file:
                check_size(file.size, probes.LARGEST_FILE, file.name)
                pairs = probes.read_pairs(file.read(), file.name)
            return redirect(job.start(agent, pairs))
    audits = agent.audits.exclude(passed=None).select_related("judge").reverse()
    context = {
        "agent": agent,
        "form": form,
        "audits": sort_query(request, audits, AUDIT_SORTS)[:20],
        "agreement": reviews.agreement(agent),
        "has_judge": bool(agent.model_for("judge")),
        "estimate": job.estimate(agent),
        "latest": audits.filter(judge__model=agent.model_for("judge")).first(),
    }
    return render(request, "live/judge.html", context)


def audit(request: HttpRequest, name: str, pk: int) -> HttpResponse:
    audit = get_object_or_404(Audit, agent__name=name, pk=pk)
    kinds = request.GET.getlist("kind")
    shown = audit.probes.all()
    if kinds:
        shown = shown.filter(kind__in=kinds)
    context = {
        "agent": audit.agent,
        "audit": audit,
        "page": page_of(request, sort_query(request, shown, PROBE_SORTS)),
    }
    return render(request, "live/audit.html", context)


def review(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = ReviewForm(posted(request))
    if form.is_valid():
        reply = get_object_or_404(agent.replies, public_id=form.cleaned_data["reply"])
        reply.give_feedback(feedback_metrics.REVIEW, form.cleaned_data["mark"], actor(request))
        return redirect("review", name)
    context = {
        "agent": agent,
        "reply": reviews.next_to_review(agent, actor(request)),
        "marks": range(11),
    }
    return render(request, "live/review.html", context)
