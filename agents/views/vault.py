from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agents.models import Agent, Secret
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.forms import errors_on
from harness.web import actor, ask_first, posted


class SecretForm(forms.Form):
    name = forms.CharField(help_text="Such as CRM_TOKEN. Saving a name again replaces its value.")
    value = forms.CharField(widget=forms.PasswordInput({"autocomplete": "new-password"}))


@needs(Access.APPROVER)
def index(request: HttpRequest, name: str) -> HttpResponse:
    agent = get_object_or_404(Agent, name=name)
    form = SecretForm(posted(request))
    if form.is_valid():
        with errors_on(form):
            Secret.store(agent, form.cleaned_data["name"], form.cleaned_data["value"])
            agent.log("stored a secret", actor(request), form.cleaned_data["name"])
            messages.success(request, f"Stored {form.cleaned_data['name']}.")
            return redirect("vault", name)
    return render(request, "agents/vault.html", {"agent": agent, "form": form, "entries": agent.vault.all()})


@needs(Access.APPROVER)
@require_POST
def delete(request: HttpRequest, name: str, secret: str) -> HttpResponse:
    ask_first(request, f"Removing {secret} forgets its value for good.")
    agent = get_object_or_404(Agent, name=name)
    Secret.discard(agent, secret)
    agent.log("removed a secret", actor(request), secret)
    return redirect("vault", name)
