from django.apps import AppConfig
from django.db.models.signals import pre_migrate


class HarnessConfig(AppConfig):
    name = "harness"

    def ready(self) -> None:
        from harness.jobs.runner import in_background
        from harness.upgrades import before_migrating

        in_background("harness.webhook.sending.send_next")
        in_background("harness.trash.models.erase_expired")
        pre_migrate.connect(before_migrating, sender=self)
