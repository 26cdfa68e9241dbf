"""The one-time link that creates the owner's account."""

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac


def _token() -> str:
    return salted_hmac("harness.accounts", "setup", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str | None:
    """The link's path, or None once it has been used."""
    if User.objects.exists():
        return None
    return reverse("setup", args=[_token()])


def opens_setup(token: str) -> bool:
    return constant_time_compare(token, _token()) and not User.objects.exists()
