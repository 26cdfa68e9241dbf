"""Slow down the guessing of passwords."""

from datetime import timedelta

from django.utils.timezone import now

from harness.accounts.models import SignInAttempt
from harness.text import storable

MINUTES = 5
MOST_PER_PAIR = 5
MOST_PER_ADDRESS = 30
# The limit on a name is the widest, so that one stranger cannot lock its owner out.
MOST_PER_NAME = 50


def _name(username: str) -> str:
    return storable(username).strip().casefold()[:150]


def admit(username: str, address: str) -> bool:
    """An attempt is counted before it is checked, so that many at once gain nothing."""
    attempts = SignInAttempt.objects
    attempts.filter(created_at__lt=now() - timedelta(minutes=MINUTES)).delete()
    attempt = attempts.create(username=_name(username), address=address[:64])
    by_name = attempts.filter(username=attempt.username)
    by_address = attempts.filter(address=attempt.address)
    if (
        (by_name & by_address).count() > MOST_PER_PAIR
        or by_address.count() > MOST_PER_ADDRESS
        or by_name.count() > MOST_PER_NAME
    ):
        attempt.delete()
        return False
    return True


def forgive(username: str) -> None:
    SignInAttempt.objects.filter(username=_name(username)).delete()
