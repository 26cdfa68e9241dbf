from django.apps import AppConfig


class AgentsConfig(AppConfig):
    name = "agents"

    def ready(self) -> None:
        from agents.announcements import gather
        from agents.live.traffic import follow_approval, follow_current
        from agents.models.agent import current_changed, lock_for_retry
        from agents.models.proposal import approved_for_trial
        from agents.proposals.screening import warn
        from harness.jobs.models import retrying
        from harness.jobs.runner import every_second, in_background, register
        from harness.webhook import sending

        register("cycle", "agents.live.pipeline.run")
        register("audit", "agents.audit.job.run")
        register("correct", "agents.proposals.corrections.run")
        register("create", "agents.creation.run")
        register("dimensions", "agents.live.dimension_drafts.run")
        register("import_logs", "agents.logs.job.run")
        register("score_logs", "agents.logs.sampling.run")
        register("themes", "agents.themes.job.run")
        every_second("agents.live.scoring.wake")
        every_second("agents.live.schedule.start_due_cycles")
        in_background("agents.live.retention.prune_when_due")
        in_background("agents.otlp.assembling.assemble_due")
        in_background("harness.uploads.delete_old")
        in_background("agents.otlp.expiry.delete_expired")
        approved_for_trial.connect(follow_approval)
        current_changed.connect(follow_current)
        current_changed.connect(warn)
        retrying.connect(lock_for_retry)
        sending.sources.append(gather)
