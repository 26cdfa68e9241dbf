"""A form that is sent twice acts once, with nothing for a view or a template to add.

Django masks the CSRF token afresh for each page that it draws. So two posts that agree in everything, token included,
are one form sent twice, and the second is sent on to where the first led. A post that did nothing, because it was
refused or only asked a question, is forgotten, and may be sent again. So is one that another post with the same
token has followed: saving A, then B, then A again is meant.
"""

import hashlib
import json
import time
from datetime import timedelta

from django.db import IntegrityError, models, transaction
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils.crypto import salted_hmac
from django.utils.timezone import now

from harness.text import digest

REMEMBERED = timedelta(minutes=10)
# A script sends no page's token, and may mean to repeat itself. Its post is remembered only briefly.
REMEMBERED_OF_A_SCRIPT = timedelta(seconds=3)
WAIT_SECONDS = 30


class Repeated(Exception):
    def __init__(self, message: str, location: str = "") -> None:
        super().__init__(message)
        self.location = location


def did_nothing(response: HttpResponse) -> HttpResponse:
    """Mark a redirect that only reports a refusal."""
    vars(response)["leads_to"] = ""
    return response


def acted(response: HttpResponse, location: str) -> HttpResponse:
    """Mark a page that shows what its post made, such as a new key. A repeat is sent to `location` instead."""
    vars(response)["leads_to"] = location
    return response


class Submission(models.Model):
    key = models.CharField(max_length=64, unique=True)
    user = models.PositiveBigIntegerField()
    # The page's token, hashed. Blank for a script's post.
    page = models.CharField(max_length=64, blank=True)
    # Where it led. Blank while it is being handled.
    location = models.TextField(blank=True)
    expires_at = models.DateTimeField(db_index=True)

    @classmethod
    def claim(cls, request: HttpRequest) -> "Submission":
        """Raise Repeated if this post has acted already. If it is being handled, wait to see whether it does."""
        key = _key_of(request)
        give_up = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < give_up:
            first = cls.objects.filter(key=key, expires_at__gt=now()).first()
            if first is None:
                try:
                    return cls._start(request, key)
                except IntegrityError:
                    continue
            if first.location:
                raise Repeated("That form was sent twice. It counted once.", first.location)
            time.sleep(0.05)
        raise Repeated(
            "That form was sent already, and has not finished. See if it worked before you send it again."
        )

    @classmethod
    @transaction.atomic
    def _start(cls, request: HttpRequest, key: str) -> "Submission":
        user = request.user.pk
        assert user
        cls.objects.filter(expires_at__lte=now()).delete()
        token = request.POST.get("csrfmiddlewaretoken", "")
        page = digest(token) if len(token) == CSRF_TOKEN_LENGTH else ""
        return cls.objects.create(key=key, user=user, page=page, expires_at=now() + REMEMBERED)

    def finish(self, response: HttpResponse) -> None:
        row = Submission.objects.filter(pk=self.pk)
        location = getattr(response, "leads_to", response.get("Location"))
        if not location:
            row.delete()
            return
        Submission.objects.filter(user=self.user, page=self.page).exclude(location="").delete()
        remembered = REMEMBERED if self.page else REMEMBERED_OF_A_SCRIPT
        row.update(location=location, expires_at=now() + remembered)


def _key_of(request: HttpRequest) -> str:
    """Keyed, because a form may hold a password."""
    files = []
    for field in request.FILES:
        for file in request.FILES.getlist(field):
            content = hashlib.sha256()
            for chunk in file.chunks():
                content.update(chunk)
            file.seek(0)
            files.append([field, file.name, content.hexdigest()])
    sent = [request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files]
    return salted_hmac("harness.once", json.dumps(sent), algorithm="sha256").hexdigest()
