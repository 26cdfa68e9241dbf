"""Deleting that can be undone. A deleted row stays for a while, under a name that frees its own."""

import secrets
from datetime import datetime, timedelta
from itertools import count
from typing import Any, ClassVar, Self

from django.apps import apps
from django.db import models, transaction
from django.utils.timezone import now

from harness.errors import RatchetError, logged_alone
from harness.names import Named

KEPT = timedelta(days=30)
LONGEST_NAME = 80
_FIELDS = ["name", "former_names", "deleted_at", "deleted_name"]


class NotDeleted(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(deleted_at=None)


class Deletable(Named):
    """`objects` and related managers leave deleted rows out. A query that joins this table must do that itself."""

    deleted_at = models.DateTimeField(null=True, blank=True, editable=False)
    deleted_name = models.CharField(max_length=LONGEST_NAME, blank=True, default="", editable=False)

    objects: ClassVar[models.Manager[Self]] = NotDeleted()

    class Meta:
        abstract = True

    @property
    def erased_at(self) -> datetime:
        assert self.deleted_at
        return self.deleted_at + KEPT

    @property
    def owner(self) -> "Deletable | None":
        """What it belongs to, if that can be deleted too."""
        return None

    def siblings(self) -> models.QuerySet[Any]:
        return type(self).objects.all()

    def jobs(self) -> models.QuerySet[Any]:
        raise NotImplementedError

    def remove(self) -> None:
        """Delete it for good."""
        raise NotImplementedError

    @transaction.atomic
    def trash(self, actor: str) -> None:
        self._lock()
        if self.deleted_at:
            return
        # Afterwards, because a job's step locks its own row first, and then the agent's.
        for job in self.jobs().filter(finished_at=None):
            transaction.on_commit(job.cancel)
        self.deleted_at = now()
        self.deleted_name = self.name
        self.name = f"deleted-{secrets.token_hex(8)}"
        self.save(update_fields=_FIELDS)
        self.log(f"deleted the {self.kind}", actor, self.deleted_name)

    @transaction.atomic
    def restore(self, actor: str) -> None:
        """If its name has been taken meanwhile, it gets one like it."""
        self._lock()
        if not self.deleted_at:
            return
        if self.owner and self.owner.deleted_at:
            raise RatchetError(f"Restore {self.owner.deleted_name} first.")
        self.name = self._free_name()
        self._give_up_taken_names()
        self.deleted_at = None
        self.deleted_name = ""
        self.save(update_fields=_FIELDS)
        self.log(f"restored the {self.kind}", actor, self.name)

    @transaction.atomic
    def erase(self, actor: str) -> None:
        self._lock()
        if not self.deleted_at:
            raise RatchetError(f"{self.name} has been restored.")
        self.log(f"erased the {self.kind}", actor, self.deleted_name)
        self.remove()

    def _lock(self) -> None:
        if self.owner:
            self.owner._lock()
        try:
            self.refresh_from_db(from_queryset=type(self)._base_manager.select_for_update())
        except self.DoesNotExist:
            raise RatchetError("That has been erased for good.") from None

    def _free_name(self) -> str:
        taken = self._names_taken()
        name = self.deleted_name
        for number in count(2):
            if name not in taken:
                break
            ending = f"-{number}"
            name = self.deleted_name[: LONGEST_NAME - len(ending)] + ending
        return name


def deleted(**where: Any) -> list[Deletable]:
    """The newest first."""
    found: list[Deletable] = []
    for model in apps.get_models():
        if issubclass(model, Deletable):
            found += model._base_manager.filter(deleted_at__isnull=False, **where)
    return sorted(found, key=lambda row: row.erased_at, reverse=True)


def erase_expired() -> None:
    for row in deleted(deleted_at__lt=now() - KEPT):
        with logged_alone(f"Erasing {row.deleted_name}"):
            row.erase(f"Ratchet, after {KEPT.days} days")
