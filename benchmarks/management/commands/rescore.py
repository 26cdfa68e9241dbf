"""Check a benchmark's answers in another way, and mark a version's stored replies again."""

from typing import Any

from django.core.management import CommandParser

from agents.arguments import find_version
from benchmarks import rescoring
from benchmarks.cases.answers import MATCHES
from benchmarks.cases.models import Benchmark
from benchmarks.evaluator.job import EvaluateParams
from benchmarks.evaluator.models import Evaluation
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.jobs.follow import wait_for
from harness.jobs.records import JobResult


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "reference", metavar="AGENT[@N]", help="the agent's current version, or with @N its version N"
        )
        parser.add_argument("benchmark", metavar="BENCHMARK", help="the benchmark's name")
        parser.add_argument(
            "--match",
            choices=MATCHES,
            required=True,
            help="how a reply is checked against the expected answer",
        )
        parser.add_argument(
            "--model",
            default="",
            metavar="M",
            help="the model whose replies to mark, if the version was evaluated with --model",
        )

    def run(self, *, reference: str, benchmark: str, match: str, model: str, **options: Any) -> Outcome:
        version = find_version(reference)
        job, changed = rescoring.begin(
            Benchmark.named(version.agent, benchmark), version, match, ACTOR, model
        )
        self.say(changed)
        summary = JobResult.read(wait_for(job, self.say)).summary
        evaluation = Evaluation.objects.get(pk=EvaluateParams.read(job.params).evaluation)
        data = {
            "evaluation": evaluation.pk,
            "percent": evaluation.percent,
            "reliable": evaluation.is_reliable,
        }
        return Outcome(summary, data)
