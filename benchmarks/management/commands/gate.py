"""Check a change to a prompt before it is merged. It needs no set-up, and stores nothing."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from agents import arguments, connections
from agents.files import Files, named_prompts, new_files, with_model
from agents.models import Agent, Secret, Version
from agents.runtime.prompt import all_variables
from benchmarks.arguments import add_concurrency
from benchmarks.cases import scoring
from benchmarks.cases.models import Benchmark
from benchmarks.gate import reports
from benchmarks.gate.check import Result, Terms, check
from benchmarks.management.case_command import CaseCommand
from benchmarks.reports import reach
from harness.command import ACTOR, Outcome
from harness.errors import RatchetError
from harness.programs.program import VAULT_NAME, Program
from harness.stats import margins

FAILED = 3
# The parts of a version in which the base may differ, beside its prompt and its model.
PARTS = ("named_prompt", "message_template", "response_schema", "tool_specs", "model_options")


class Command(CaseCommand):
    cases_shown = 1

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="CASES", help="a case file, or a benchmark folder or archive")
        parser.add_argument(
            "--base", metavar="FILE", help="the prompt before the change; --prompt is the one after"
        )
        arguments.add_version_options(parser)
        arguments.add_model_option(parser)
        parser.add_argument(
            "--base-named-prompt",
            action="append",
            default=[],
            metavar="NAME=FILE",
            help="a named prompt before the change; repeat it for each",
        )
        for part in ("message-template", "response-schema", "tool-specs", "model-options"):
            parser.add_argument(f"--base-{part}", metavar="FILE", help=f"the --{part} before the change")
        parser.add_argument(
            "--base-model",
            default="",
            metavar="M",
            help="the model before the change",
        )
        arguments.add_margin_option(parser, "pass only if the change is shown to lose fewer points than this")
        parser.add_argument(
            "--judge-model",
            default="",
            metavar="M",
            help="the model that marks replies (default: RATCHET_JUDGE_MODEL)",
        )
        parser.add_argument("--max-tokens", type=int, metavar="N", help="the longest reply, in tokens")
        parser.add_argument(
            "--temperature", type=float, metavar="T", help="the model's sampling temperature, on both sides"
        )
        parser.add_argument(
            "--target",
            metavar="FILE.py:FUNCTION|URL",
            help="a function or URL of your own that runs the agent",
        )
        arguments.add_crashes_option(parser)
        self.add_case_options(parser)
        parser.epilog = (
            "It exits with 3 if the change fails. The base has the same parts as the change, except "
            "where a --base option names another. The gate has no vault: --env and {{NAME}} in a "
            "header read the environment."
        )
        parser.add_argument(
            "--runs", type=int, default=1, metavar="N", help="how often each case is run (default: 1)"
        )
        add_concurrency(parser)
        parser.add_argument(
            "--summary", "--markdown", metavar="FILE", help="also write the Markdown summary to this file"
        )
        parser.add_argument("--junit", metavar="FILE", help="write a JUnit XML report to this file")
        parser.add_argument(
            "--cache", metavar="DIR", help="keep the base's scores in this folder, and reuse them"
        )

    def run(self, *, summary: str | None, junit: str | None, **options: Any) -> Outcome:
        has_base = options["base"] or any(options[f"base_{part}"] for part in (*PARTS, "model"))
        has_change = options["prompt"] or (options["named_prompt"] and not options["base"])
        if not (has_base and has_change):
            raise CommandError("Give the prompt before and after: --base FILE --prompt FILE.", returncode=2)
        _refuse_to_overwrite([summary, junit], options)
        # Before anything is paid for. It also leaves no earlier run's pass in place, however this one ends.
        _write_error(summary, junit, "The gate did not finish.")
        try:
            return self.gate(summary, junit, options)
        except KeyboardInterrupt:
            raise RatchetError("Cancelled.") from None
        except RatchetError as error:
            _write_error(summary, junit, str(error))
            raise

    def gate(self, summary: str | None, junit: str | None, options: dict[str, Any]) -> Outcome:
        margins.validate(options["no_worse_than"])
        base, change = _sides(options)
        models = {name: options[name].strip() for name in ("model", "judge_model")}
        agent = Agent.create(f"gate-{secrets.token_hex(4)}", base, ACTOR, **models)
        try:
            result = self.check_change(agent, change, options)
            text = reports.markdown(result)
            _write(summary, text)
            _write(junit, reports.junit(result) if junit else "")
            return Outcome(text, reports.as_json(result), result.error, 0 if result.passed else FAILED)
        except RatchetError as error:
            raise RatchetError(str(error).replace(agent.name, "the agent")) from None
        finally:
            # From the command line its whole database goes. A program may call this in one that stays.
            agent.jobs().delete()
            agent.decisions.all().delete()
            agent.delete()

    def check_change(self, agent: Agent, files: Files, options: dict[str, Any]) -> Result:
        change = agent.add_candidate(files, agent.current, Version.Origin.PROPOSED)
        benchmark = self.set_up(agent, options)
        terms = Terms(options["no_worse_than"], _folder(options["cache"]), options["concurrency"])
        if terms.margin:
            self.say(str(reach.of(benchmark, all_cases=True, margin=terms.margin)))
        if files == agent.current.files:
            self.say("The change is the same as the base, so any difference is noise.")
        return check(benchmark, agent.current, change, terms, self.say)

    def set_up(self, agent: Agent, options: dict[str, Any]) -> Benchmark:
        target, scorer = _programs(options)
        _fill_vault(agent, options)
        if target:
            connections.set_target(agent, target.as_function(), ACTOR)
        benchmark = self.read_cases(agent, options["path"], "cases", options["runs"], options)().benchmark
        if benchmark.cases().filter(judged=True).exists() and not agent.model_for("judge"):
            raise RatchetError(
                "Some cases have a rubric for a judge. Give --judge-model, or set RATCHET_JUDGE_MODEL."
            )
        if scorer:
            scoring.set_scorer(benchmark, scoring.as_scorer(scorer, agent), ACTOR)
        return benchmark

    def version_shown(self, agent: Agent) -> Version:
        return agent.versions.latest("pk")

    def variables_of(self, agent: Agent) -> Sequence[str]:
        """The change may use a column that the base does not."""
        names = [name for version in agent.versions.all() for name in all_variables(version.files)]
        return list(dict.fromkeys(names))


def _sides(options: dict[str, Any]) -> tuple[Files, Files]:
    empty = new_files("", options["max_tokens"], options["temperature"])
    change = arguments.with_version_options(empty, options["prompt"], options)
    base = arguments.with_version_options(
        change, options["base"], {part: options[f"base_{part}"] for part in PARTS}
    )
    if named_prompts(base) != named_prompts(change) and not options["target"]:
        raise RatchetError("Only your own code uses named prompts, so a change to one takes --target.")
    return with_model(base, options["base_model"]), change


def _programs(options: dict[str, Any]) -> tuple[Program | None, Program | None]:
    """The target and the scorer. Headers go to those that are URLs, and the rest to those that are functions."""
    if not options["target"]:
        arguments.refuse_program_options({"crashes": options["crashes"]}, "--target")
    target = _program("target", options)
    scorer = _program("scorer", options)
    if not (target or scorer):
        arguments.refuse_program_options(options, "--target or --scorer")
    if target and scorer and target.is_url != scorer.is_url:
        return _own_options(target), _own_options(scorer)
    return target, scorer


def _program(role: str, options: dict[str, Any]) -> Program | None:
    if not options[role]:
        return None
    return arguments.program_from(options[role], options)


def _own_options(program: Program) -> Program:
    if program.is_url:
        return replace(program, python="", env=[])
    return replace(program, headers=[])


def _fill_vault(agent: Agent, options: dict[str, Any]) -> None:
    """The gate has no vault of its own, so the environment stands in for one."""
    for name in [*options["env"], *VAULT_NAME.findall(" ".join(options["header"]))]:
        if not os.environ.get(name):
            raise RatchetError(f"{name} is not set. The gate takes secrets from its environment.")
        Secret.store(agent, name, os.environ[name])


def _folder(path: str | None) -> Path | None:
    if not path:
        return None
    folder = Path(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RatchetError(f"Cannot keep a cache in {path}: {error.strerror}.") from None
    return folder


def _refuse_to_overwrite(outputs: list[str | None], options: dict[str, Any]) -> None:
    given = [options[name] for name in ("path", "base", "prompt", "schema")]
    for part in PARTS:
        for value in (options[part], options[f"base_{part}"]):
            given += [pair.partition("=")[2] for pair in value] if part == "named_prompt" else [value]
    taken = {Path(path).resolve() for path in given if path}
    for path in filter(None, outputs):
        if Path(path).resolve() in taken:
            raise RatchetError(f"A report would overwrite {path}, which is in use. Give it another name.")
        taken.add(Path(path).resolve())


def _write_error(summary: str | None, junit: str | None, problem: str) -> None:
    _write(summary, reports.error_markdown(problem))
    _write(junit, reports.error_junit(problem))


def _write(path: str | None, text: str) -> None:
    if not path:
        return
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(f"{text}\n", encoding="utf-8")
    except OSError as error:
        raise RatchetError(f"Cannot write {path}: {error.strerror}.") from None
