"""Add people, and change what they may do."""

import secrets

from django.contrib.auth.models import User
from django.db import transaction
from django.utils.timezone import now

from harness.accounts import throttle
from harness.accounts.models import Member
from harness.errors import RatchetError


def named(name: str) -> User:
    user = User.objects.filter(username=name).first()
    if user:
        return user
    known = ", ".join(User.objects.values_list("username", flat=True)[:20])
    raise RatchetError(f"There is no account called {name}. The accounts are: {known or 'none'}.")


@transaction.atomic
def reset_password(user: User) -> str:
    """Return a new password, which is not stored. The account's sessions end, and its tokens are revoked."""
    password = secrets.token_hex(10)
    user.set_password(password)
    user.save()
    user.tokens.filter(revoked_at=None).update(revoked_at=now())
    throttle.forgive(user.username)
    return password


def set_access(user: User, access: int) -> None:
    Member.objects.update_or_create(user=user, defaults={"access": access})


@transaction.atomic
def add(user: User, access: int) -> str:
    password = reset_password(user)
    set_access(user, access)
    return password
