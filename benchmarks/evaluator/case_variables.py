"""Whether the cases give a version the variables that it needs."""

from django.db.models import QuerySet

from agents import variables
from agents.models import Agent, Version
from agents.runtime import prompt
from benchmarks.cases.models import Case
from harness.errors import RatchetError
from harness.text import count


def refuse_if_missing(version: Version, cases: QuerySet[Case]) -> None:
    lacking: list[tuple[str, list[str]]] = []
    needed = _needed(version, cases)
    if needed:
        for key, values in cases.values_list("key", "vars").iterator():
            names = variables.missing(needed, values)
            if names:
                lacking.append((key, names))
    if not lacking:
        return
    key, names = lacking[0]
    problem = f"{key} has no value for {variables.braced(*names)}, which {version} uses."
    if len(lacking) > 1:
        problem += f" {count(len(lacking) - 1, 'more case lacks', 'more cases lack')} a variable too."
    raise RatchetError(f"{problem} Give the cases a value, or take the variable out of the prompt.")


def unfilled(version: Version, cases: QuerySet[Case]) -> list[str]:
    """The variables that reach the agent as they are written, and do not stop a job."""
    needed = _needed(version, cases)
    return [name for name in prompt.all_variables(version.files) if name not in needed]


def _needed(version: Version, cases: QuerySet[Case]) -> list[str]:
    """A named prompt's variable that no case has is the user's code's to fill in."""
    names = prompt.all_variables(version.files)
    if not names or not _has_variables(version.agent, cases):
        return []
    own = prompt.needed_variables(version.files)
    needed = []
    for name in names:
        if name in own or cases.filter(vars__has_any_keys=variables.keys_for(name)).exists():
            needed.append(name)
    return needed


def _has_variables(agent: Agent, cases: QuerySet[Case]) -> bool:
    """An agent that has none anywhere runs with its prompt as it is written."""
    anywhere = Case.visible().filter(benchmark__agent=agent, removed_in=None)
    return cases.exclude(vars={}).exists() or anywhere.exclude(vars={}).exists()
