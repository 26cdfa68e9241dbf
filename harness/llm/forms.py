from typing import Any
from urllib.parse import urlsplit

from django import forms

from harness import secrets
from harness.llm.models import Price, Provider


class ProviderForm(forms.Form):
    name = forms.SlugField(
        max_length=50,
        help_text="A provider that litellm knows, such as openai or anthropic, or any name for your own URL. "
        "Saving a name again changes it.",
    )
    base_url = forms.CharField(
        label="URL",
        required=False,
        max_length=500,
        help_text="Only for an OpenAI-compatible server, such as http://localhost:11434/v1. Blank keeps the stored URL.",
    )
    key = forms.CharField(
        label="API key",
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted, never shown again, and sent to this provider alone. Blank keeps the stored key.",
    )
    forget_key = forms.BooleanField(label="Forget the stored key", required=False)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"].lower()
        if name == "local":
            raise forms.ValidationError("“local” is the embedded engine. Choose another name.")
        return name

    def clean_base_url(self) -> str:
        url: str = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions")
        if url and not _is_usable(url):
            raise forms.ValidationError(
                "Give a URL that starts with http:// or https://, with no password in it."
            )
        return url

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors or data["base_url"] or data["key"] or self._kept_key():
            return data
        if not Provider.objects.filter(name=data["name"]).exclude(base_url="").exists():
            raise forms.ValidationError("Give a URL, a key or both.")
        return data

    def _kept_key(self) -> str:
        stored = Provider.objects.filter(name=self.cleaned_data["name"]).first()
        if stored is None or self.cleaned_data["forget_key"]:
            return ""
        return stored.encrypted_key

    def save(self) -> Provider:
        data = self.cleaned_data
        values = {"encrypted_key": self._kept_key()}
        if data["base_url"]:
            values["base_url"] = data["base_url"]
        if data["key"]:
            values["encrypted_key"] = secrets.encrypt(data["key"])
        provider, _ = Provider.objects.update_or_create(name=data["name"], defaults=values)
        return provider


def _is_usable(url: str) -> bool:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return False
    return port != 0 and not parts.username and not parts.password


class PriceForm(forms.Form):
    model = forms.CharField(
        max_length=300, help_text="As an agent names it. Saving a name again replaces its price."
    )
    input = forms.FloatField(label="Dollars for a million input tokens", min_value=0, max_value=1e9)
    output = forms.FloatField(label="Dollars for a million output tokens", min_value=0, max_value=1e9)
    cached_input = forms.FloatField(
        label="Dollars for a million cached input tokens",
        required=False,
        min_value=0,
        max_value=1e9,
        help_text="Blank charges them as other input, which overstates the cost where the provider caches prompts.",
    )
    reasoning = forms.FloatField(
        label="Dollars for a million reasoning tokens",
        required=False,
        min_value=0,
        max_value=1e9,
        help_text="Blank charges them as other output, as most providers do.",
    )

    def save(self) -> Price:
        data = self.cleaned_data
        price, _ = Price.objects.update_or_create(model=data["model"], defaults=data)
        return price
