"""A file kept between its upload and the confirmation of its preview."""

from datetime import timedelta
from typing import Any

from django.db import models
from django.utils.timezone import now

from harness.archives import LARGEST_ARCHIVE
from harness.errors import RatchetError
from harness.secrets import decrypt_bytes, encrypt_bytes
from harness.text import check_size, storable


class Upload(models.Model):
    name = models.CharField(max_length=255)
    # Encrypted, because it may hold a vault that the import will drop.
    sealed = models.BinaryField()
    # With an index, since SQLite would read through the whole file to reach it.
    created_at = models.DateTimeField(default=now, db_index=True)

    @classmethod
    def keep(cls, file: Any) -> "Upload":
        delete_old()
        check_size(file.size, LARGEST_ARCHIVE, file.name)
        file.seek(0)
        return cls.objects.create(name=storable(file.name), sealed=encrypt_bytes(file.read()))

    @classmethod
    def find(cls, pk: int) -> "Upload":
        upload = cls.objects.filter(pk=pk).first()
        if upload is None:
            raise RatchetError("That upload has been imported already, or is more than a day old.")
        return upload

    def read(self) -> bytes:
        return decrypt_bytes(bytes(self.sealed))

    def use_up(self) -> None:
        """Call in the transaction that imports it, so that a second click imports nothing."""
        deleted, _ = Upload.objects.filter(pk=self.pk).delete()
        if not deleted:
            raise RatchetError("That upload has been imported already.")


def delete_old() -> None:
    """Workers call it too, since one that was never imported may hold personal details."""
    old = Upload.objects.filter(created_at__lt=now() - timedelta(days=1))
    if old.exists():
        old.only("pk").delete()
