from django.apps import AppConfig


class BenchmarksConfig(AppConfig):
    name = "benchmarks"

    def ready(self) -> None:
        from agents.live.rewrites import replay_wanted
        from agents.models.proposal import approved, checking, evidence
        from agents.proposals.screening import private_sources
        from benchmarks.receivers import challenges_in_lists, evaluate_approved, refuse_retry, why_outdated
        from benchmarks.replay import receivers as replays
        from benchmarks.replay.start import for_the_pipeline
        from benchmarks.verdicts.guards import private_texts
        from harness.jobs.models import retrying
        from harness.jobs.runner import register

        register("evaluate", "benchmarks.evaluator.job.run")
        register("optimize", "benchmarks.optimizer.job.run")
        register("challenge", "benchmarks.verdicts.holdout.run")
        register("design", "benchmarks.designer.run")
        register("replay", "benchmarks.replay.job.run")
        register("run_case", "benchmarks.evaluator.single_run.run")
        approved.connect(evaluate_approved)
        checking.connect(why_outdated)
        evidence.append(challenges_in_lists())
        retrying.connect(refuse_retry)
        private_sources.append(private_texts)
        replay_wanted.connect(for_the_pipeline)
        checking.connect(replays.why_outdated)
        evidence.append(replays.replays_in_lists())
        retrying.connect(replays.refuse_retry)
