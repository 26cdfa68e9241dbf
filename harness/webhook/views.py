from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from harness import secrets
from harness.accounts.access import needs
from harness.accounts.models import Access
from harness.web import posted
from harness.webhook import sending
from harness.webhook.models import Webhook


class WebhookForm(forms.Form):
    url = forms.RegexField(
        r"^https?://\S+$",
        label="URL",
        strip=True,
        max_length=2000,
        error_messages={"invalid": "Give a URL that starts with https:// or http://."},
        help_text="A Slack incoming webhook, or anything that takes JSON with a text field. Stored encrypted.",
    )


@needs(Access.OWNER, to_read=Access.OWNER)
def edit(request: HttpRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    if "remove" in request.POST:
        Webhook.objects.all().delete()
        return redirect("webhook")
    if form.is_valid():
        site = request.build_absolute_uri("/").rstrip("/")
        webhook = Webhook(pk=1, encrypted_url=secrets.encrypt(form.cleaned_data["url"]), site=site)
        problem = sending.post(webhook, "Ratchet will post its news here.", "/")
        if not problem:
            webhook.save()
            messages.success(request, "Saved, and a test message was sent.")
            return redirect("webhook")
        form.add_error("url", problem)
    return render(request, "settings/webhook.html", {"form": form, "webhook": Webhook.objects.first()})
