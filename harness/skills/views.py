from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import SharedForm, TextArea
from harness.skills.models import PURPOSES, save_skill, shipped_text, skill_text
from harness.web import ask_first, posted


class SkillForm(SharedForm, forms.Form):
    text = TextArea(label="Instructions", rows=24, code=True, max_length=50_000)


@needs(Access.APPROVER)
def edit(request: HttpRequest, name: str) -> HttpResponse:
    if name not in PURPOSES:
        raise Http404
    if "reset" in request.POST:
        ask_first(request, f"Resetting {name} discards your edits to it.")
        save_skill(name, shipped_text(name))
        return redirect("skill", name)
    text = skill_text(name)
    form = SkillForm(posted(request), initial={"text": text})
    if form.is_valid():
        save_skill(name, form.cleaned_data["text"])
        messages.success(request, "Saved. Jobs that start from now on use this text.")
        return redirect("skill", name)
    context = {"name": name, "purpose": PURPOSES[name], "form": form, "edited": text != shipped_text(name)}
    return render(request, "settings/skill.html", context)
