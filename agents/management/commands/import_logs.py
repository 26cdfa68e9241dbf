"""Import an app's logs as replies, and score a sample of them."""

import sys
import time
from pathlib import Path
from typing import Any, BinaryIO

from django.core.management import CommandParser

from agents.arguments import version_number
from agents.live import marking, retention
from agents.logs import importing, sampling
from agents.logs.importing import MOST_PROBLEMS, Preview
from agents.logs.past_replies import PastReply
from agents.models import Agent, LogImport
from harness.command import ACTOR, Outcome, RatchetCommand
from harness.errors import RatchetError
from harness.jobs.follow import REPEAT_SECONDS, wait_for
from harness.text import count, printable, trim


class Command(RatchetCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="AGENT", help="the agent's name")
        parser.add_argument(
            "path",
            metavar="FILE",
            help="the log file, such as JSONL, CSV or an export from Langfuse or LangSmith",
        )
        parser.add_argument(
            "--mask",
            action="store_true",
            help="mask e-mail addresses, phone and card numbers before anything is stored",
        )
        parser.add_argument(
            "--made-by", metavar="VERSION", help="the version that made the replies which name none"
        )
        parser.add_argument(
            "--replace", action="store_true", help="first remove earlier imports of a file with this name"
        )
        parser.add_argument(
            "--encoding", default="UTF-8", help="the file's text encoding, such as cp1252 (default: UTF-8)"
        )
        parser.add_argument(
            "--score", type=int, metavar="N", help="score a random sample of N replies, without asking"
        )
        parser.add_argument(
            "--preview",
            action="store_true",
            help="say what the file holds and scoring costs, and import nothing",
        )
        parser.epilog = "Without --score, it says what scoring a sample would cost, and asks at a terminal."

    def run(self, *, name: str, path: str, score: int | None, **options: Any) -> Outcome:
        agent = Agent.named(name)
        if score:
            sampling.check_size(score)
            marking.judge_of(agent)
        with _opened(path) as file:
            preview = Preview.of(agent, file, Path(path).name, options["encoding"])
            if options["preview"]:
                return _previewed(agent, preview, score or sampling.USUAL_SAMPLE, options["mask"])
            if options["replace"]:
                for earlier in agent.log_imports.filter(name=Path(path).name):
                    retention.remove_import(earlier, ACTOR)
            record = self.read(agent, file, Path(path).name, options)
        for note in record.notes:
            self.say(note)
        data = {
            name: getattr(record, name) for name in ("added", "known", "unreadable", "problems", "unused")
        }
        return self.offer_to_score(agent, Outcome(printable(str(record)), data | {"scored": 0}), score)

    def read(self, agent: Agent, file: BinaryIO, name: str, options: dict[str, Any]) -> LogImport:
        version = version_number(options["made_by"]) if options["made_by"] else None
        record = importing.begin(agent, name, mask=options["mask"], version=version)
        said_at = time.monotonic()

        def after_batch() -> None:
            nonlocal said_at
            if time.monotonic() - said_at > REPEAT_SECONDS:
                self.say(f"Read {record.records_read:,} records.")
                said_at = time.monotonic()

        try:
            importing.read(record, file, options["encoding"], after_batch)
        except RatchetError as error:
            if not record.added:
                raise
            raise RatchetError(f"{error} {record} Importing it again adds only the rest.") from None
        finally:
            if record.added:
                agent.log("imported logs", ACTOR, str(record))
            else:
                LogImport.objects.filter(pk=record.pk).delete()
        return record

    def offer_to_score(self, agent: Agent, imported: Outcome, sample: int | None) -> Outcome:
        """Nothing is spent unless a person has seen the size and the cost, or has named the size."""
        if sample == 0 or not sampling.unsampled(agent).exists():
            return imported
        if sample is None and not self.is_wanted(agent):
            return imported
        result = wait_for(sampling.start(agent, sample or sampling.USUAL_SAMPLE), self.say)
        scores = {name: result[name] for name in ("scored", "unscored", "composite")}
        return Outcome(f"{imported.text} {result['summary']}", imported.data | scores)

    def is_wanted(self, agent: Agent) -> bool:
        later = f"`ratchet score_logs {agent.name}`"
        if not agent.model_for("judge"):
            self.say(f"None is scored, since {agent.name} has no judge model. Set one, and run {later}.")
            return False
        offer = f"Scoring a random sample takes {sampling.estimate(agent, sampling.USUAL_SAMPLE)}."
        if not sys.stdin.isatty():
            self.say(f"{offer} To do that, run {later}.")
            return False
        self.say(f"{offer} Score it now? [y/N]")
        return sys.stdin.readline().strip().lower() in ("y", "yes")


def _opened(path: str) -> BinaryIO:
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise RatchetError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not file.seekable():
        file.close()
        raise RatchetError(f"{path} is a pipe. Save the logs to a file first.")
    return file


def _previewed(agent: Agent, preview: Preview, sample: int, mask: bool) -> Outcome:
    replies = len(preview.replies)
    subject = (
        "The file holds" if preview.is_whole else f"Its first {importing.RECORDS_PREVIEWED:,} records hold"
    )
    lines = [
        f"{subject} {count(replies, 'reply', 'replies')} in {count(preview.conversations, 'conversation')}."
    ]
    for row in preview.rows(agent, mask=mask):
        lines += [f"  User:  {trim(row.message, 100)}", f"  Reply: {trim(row.reply, 100)}"]
        lines.append(f"         {_details(row.past)}")
    problems = [agent.hide(str(problem)) for problem in preview.problems[:MOST_PROBLEMS]]
    lines += problems
    if preview.unused:
        lines.append(f"Not kept: {', '.join(preview.unused)}.")
    estimate = marking.estimate(agent, preview.usual_length) * (
        min(sample, replies) if preview.is_whole else sample
    )
    if agent.model_for("judge"):
        lines.append(f"Scoring a random sample would take {estimate}.")
    data = {
        "replies": replies,
        "unreadable": len(preview.problems),
        "problems": problems,
        "unused": preview.unused,
    }
    return Outcome(printable("\n".join(lines)), data | vars(estimate))


def _details(past: PastReply) -> str:
    parts = [
        f"{past.time:%Y-%m-%d %H:%M %Z}" if past.time else "no time",
        f"conversation {trim(past.conversation, 40)}",
    ]
    parts += [f"{name} {value:g}" for name, value in past.feedback.items()]
    if past.vars:
        parts.append(f"variables {trim(', '.join(past.vars), 100)}")
    return "; ".join(parts)
