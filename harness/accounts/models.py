import hashlib
import secrets

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.timezone import now

from harness.text import storable

TOKEN_PREFIX = "rt-"


class Access(models.IntegerChoices):
    """An account's role. Each may do all that those before it may."""

    VIEWER = 1
    EDITOR = 2
    APPROVER = 3
    OWNER = 4


class Member(models.Model):
    """The role of an account other than the owner's."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="member")
    access = models.PositiveSmallIntegerField(choices=Access)


def hashed_secret(secret: str) -> str:
    # A key or a token is random and long, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Credential(models.Model):
    """A secret for the API, of which only a hash and the last characters are kept."""

    label = models.CharField(max_length=100, blank=True)
    ending = models.CharField(max_length=4)
    hashed = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        ordering = ["-pk"]

    def revoke(self) -> None:
        type(self)._default_manager.filter(pk=self.pk, revoked_at=None).update(revoked_at=now())


class Token(Credential):
    """A person's credential for the API. It has no role of its own, and so follows its person's."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="tokens")

    @classmethod
    def issue(cls, user: User, label: str = "") -> str:
        """Return the token itself, which is not stored."""
        secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
        user.tokens.create(label=storable(label)[:100], ending=secret[-4:], hashed=hashed_secret(secret))
        return secret

    @classmethod
    def find(cls, secret: str) -> "Token | None":
        usable = cls.objects.filter(revoked_at=None, user__is_active=True)
        return usable.select_related("user__member").filter(hashed=hashed_secret(secret)).first()


class SignInAttempt(models.Model):
    """A recent attempt that has not succeeded."""

    username = models.CharField(max_length=150, db_index=True)
    address = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(default=now)
