"""Names that can change. A row still answers to those that it had, and no other may take them."""

import re
from collections.abc import Iterable
from typing import Any, TypeVar

from django.db import IntegrityError, models, transaction

from harness.errors import RatchetError
from harness.text import trim

NAME = re.compile(r"[A-Za-z0-9_-]{1,80}")


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        raise RatchetError(
            f"“{trim(name, 200)}” cannot be a name. Use up to 80 letters, digits, hyphens and underscores."
        )


class Named(models.Model):
    name: Any
    # On the row itself, so that whatever keeps a copy of the row has them too.
    former_names = models.JSONField(default=list, blank=True, editable=False)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            super().save(*args, **kwargs)
            return
        with transaction.atomic():
            self._give_up_taken_names()
            super().save(*args, **kwargs)
            # Afterwards, since the insert may have waited for a rename that was leaving this name.
            self.refuse_reserved_name()

    @property
    def kind(self) -> str:
        return str(self._meta.model_name)

    def siblings(self) -> models.QuerySet[Any]:
        """The rows from whose names its own must differ."""
        raise NotImplementedError

    def log(self, action: str, actor: str, note: str) -> None:
        raise NotImplementedError

    def _lock(self) -> None:
        raise NotImplementedError

    def answers_to(self, name: str) -> bool:
        return name == self.name or name in self.former_names

    def refuse_reserved_name(self) -> None:
        holder = current_name(self.siblings(), self.name)
        if holder != self.name:
            raise RatchetError(
                f"The {self.kind} {holder} used to be called {self.name}, and old links and clients still reach it "
                f"by that name. Choose another, or release this one in the settings of {holder}."
            )

    def rename(self, name: str, actor: str) -> None:
        check_name(name)
        try:
            with transaction.atomic():
                self._lock()
                self._take_name(name, actor)
        except IntegrityError:
            raise RatchetError(f"Another {self.kind} is called {name}. Choose another name.") from None

    def _take_name(self, name: str, actor: str) -> None:
        old = self.name
        if name == old:
            return
        former = [other for other in [*self.former_names, old] if other != name]
        if not self.siblings().filter(pk=self.pk).update(name=name, former_names=former):
            raise RatchetError(f"That {self.kind} has been deleted.")
        self.name = name
        self.former_names = former
        self.refuse_reserved_name()
        self.log(f"renamed the {self.kind}", actor, f"From {old} to {name}.")

    @transaction.atomic
    def release(self, name: str, actor: str) -> None:
        """Stop answering to a former name, so that another row may take it."""
        self._lock()
        if name in self.former_names:
            self.former_names.remove(name)
            self.save(update_fields=["former_names"])
            self.log("released a name", actor, f"{name}, which the {self.kind} {self.name} used to have.")

    def _names_taken(self) -> set[str]:
        rows = self.siblings().values_list("name", "former_names")
        return {name for current, former in rows for name in [current, *former]}

    def _give_up_taken_names(self) -> None:
        """For a row that comes back from an archive or from the trash."""
        if self.former_names:
            taken = self._names_taken() | {self.name}
            self.former_names = [name for name in self.former_names if name not in taken]


Row = TypeVar("Row", bound=Named)


def current_name(rows: models.QuerySet[Any], name: str) -> str:
    """The name of the row that used to have this one. If none did, it is the name itself."""
    return follow(renames_of(rows), name)


def renames_of(rows: models.QuerySet[Any]) -> models.QuerySet[Any, Any]:
    return rows.exclude(former_names=[]).values_list("name", "former_names")


def follow(renames: Iterable[tuple[str, list[str]]], name: str) -> str:
    for current, former in renames:
        if name in former:
            return current
    return name


def called(rows: models.QuerySet[Row], name: str) -> Row | None:
    """The row that has this name, or used to."""
    return rows.filter(name=name).first() or rows.filter(name=current_name(rows, name)).first()
