from django.apps import AppConfig


class HarnessConfig(AppConfig):
    name = "harness"

    def ready(self) -> None:
        from harness.jobs.runner import in_background

        in_background("harness.webhook.sending.send_next")
