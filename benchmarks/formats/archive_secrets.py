"""Hide secrets in a whole-agent archive: in free text alone, and so that every row can still be imported."""

import base64
from dataclasses import replace
from typing import Any

from django.db import models

from agents.export_secrets import Leak, Secrets
from agents.models import Agent, AgentSettings, Judge, LogImport, Reply, Trace, Version
from benchmarks.cases.checks import Check
from benchmarks.cases.models import Benchmark, Case
from benchmarks.cases.rubric import Rubric
from benchmarks.evaluator.models import Evaluation, Run
from harness import yamls
from harness.archives import Tree
from harness.errors import NeedsConfirmation, RatchetError
from harness.spreadsheets import to_jsonl
from harness.text import map_text

# Every TextField is free text, and so are these. Any other field is a name, a number or structure.
FREE_TEXT = {
    Agent: ["description"],
    AgentSettings: ["dimensions"],
    Case: ["context"],
    Judge: ["dimensions"],
    LogImport: ["problems"],
    Reply: ["context", "tool_calls", "judgement"],
    Run: ["marks"],
    Trace: ["messages", "tool_calls"],
    Version: ["findings", "shared_feedback", "label"],
}
NAMES_STAY = "Names, such as tags, paths, keys of a file and ids of conversations, go out as they are."


def ask_first(agent: Agent, secrets: Secrets) -> None:
    """Ask before changing anything that a person wrote."""
    try:
        for version in agent.versions.iterator():
            secrets.refuse_in_version(version)
        for case in Case.objects.filter(benchmark__in=agent.benchmarks.all()).iterator():
            text = to_jsonl([{"case": [case.statement, case.vars, case.tool_results, case.rubric_json]}])
            secrets.refuse_in({case.key: text} | case.attached(f"{case.key}/"))
        for document in agent.references.iterator():
            secrets.refuse_in({document.name: document.text.encode()})
    except Leak as leak:
        # History cannot be edited, so a plain refusal would keep the agent here for ever.
        raise NeedsConfirmation(
            f"{leak} Ratchet can write “[secret]” in its place instead, and leave out attachments that hold one. "
            f"{NAMES_STAY}"
        ) from None


def ask_about_names(tree: Tree, secrets: Secrets) -> None:
    """Whatever is still in the finished archive is in a name."""
    for path, data in tree.items():
        found = secrets.found_in(data)
        if found:
            raise NeedsConfirmation(f"A name in the archive's {path} holds {found}. {NAMES_STAY}")


def hidden(row: models.Model, field: Any, secrets: Secrets) -> Any:
    """The value of one of the row's fields."""
    value = getattr(row, field.attname)
    match row, field.name:
        case Version(), "files":
            return secrets.hidden_files(value)
        case Trace(), "files":
            return {path: secrets.hidden(text) for path, text in value.items()}
        case (Version(), "blobs") | (Case(), "attachments") | (Benchmark(), "files"):
            return {
                path: data for path, data in value.items() if not secrets.found_in(base64.b64decode(data))
            }
        case (Case() | Reply(), "vars") | (Trace(), "steps"):
            return map_text(value, secrets.hidden)
        case Case(), "tool_results":
            return [map_text(entry, secrets.hidden) | {"name": entry["name"]} for entry in value]
        case Case(), "rubric_json":
            return _hidden_rubric(Rubric.from_json(value), secrets).to_json()
        case Evaluation(), "imported":
            return _hidden_extra(value, secrets)
    if isinstance(field, models.TextField) or field.name in FREE_TEXT.get(type(row), ()):
        return secrets.hidden(value)
    return value


def _hidden_rubric(rubric: Rubric, secrets: Secrets) -> Rubric:
    checks = [_hidden_check(check, secrets) for check in rubric.checks]
    criteria = [
        replace(criterion, text=secrets.hidden(criterion.text), reference=secrets.hidden(criterion.reference))
        for criterion in rubric.criteria
    ]
    return Rubric(checks, criteria)


def _hidden_check(check: Check, secrets: Secrets) -> Check:
    if check.rules.reads in ("file names", "tool names"):
        return check
    shown = replace(check, value=secrets.hidden(check.value), others=secrets.hidden(check.others))
    shown = replace(shown, choices=secrets.hidden(check.choices))
    try:
        shown.validate()
    except RatchetError:
        # What is left is no longer a number, a regex or JSON.
        texts = [text for text in (shown.value, *shown.others) if text.strip()]
        return replace(shown, kind="contains", value=texts[0], others=texts[1:])
    return shown


def _hidden_extra(imported: dict[str, Any], secrets: Secrets) -> dict[str, Any]:
    """Another tool's own fields, which are kept as YAML."""
    extra = yamls.load(imported.get("extra", ""), "An imported evaluation")
    shown = secrets.hidden(extra)
    if shown == extra:
        return imported
    return imported | {"extra": yamls.dump(shown)}
