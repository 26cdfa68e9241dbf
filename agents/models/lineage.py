"""A change that was made from one version, when another has become current since."""

from django.db.models import QuerySet

from agents.files import PROMPT, Files
from agents.merging import Conflict, Merge, Settlement, lost_lines
from agents.models.agent import Agent
from agents.models.decision import Decision
from agents.models.version import Version
from harness.errors import NeedsAnswer, NeedsConfirmation, RatchetError
from harness.text import count, trim

POLICY = "unattended policy"
# The decisions that make a version current.
MADE_CURRENT = ("created", "edited", "imported", "approved", "promoted", "rolled back")
LINES_LISTED = 20


class Conflicted(NeedsAnswer):
    page = "versions/conflicts.html"

    def __init__(self, current: Version, conflicts: list[Conflict]) -> None:
        self.current = current
        self.cause = f"{current} became current after this change was begun, and both changed the same lines."
        self.conflicts = [
            current.agent.hide(vars(conflict) | {"both": conflict.both}) | {"key": conflict.key}
            for conflict in conflicts
        ]
        lines = [self.cause]
        for shown in self.conflicts[:LINES_LISTED]:
            lines.append(f"In {shown['path']}, {current} has: “{trim(shown['current'], 500)}”")
            lines.append(f"The change has: “{trim(shown['changed'], 500)}”")
        lines.append("Nothing was changed. Do the same in the browser, where you can settle each one.")
        super().__init__("\n".join(lines))


class Replacing(NeedsConfirmation):
    """A question that shows what the current version would lose."""

    def __init__(self, question: str, current: Version, files: Files, blobs: dict[str, str]) -> None:
        self.current = current
        self.incoming = Version(agent=current.agent, files=files, blobs=blobs)
        super().__init__("\n".join(filter(None, [question, losses(current, self.incoming)])))


def losses(current: Version, incoming: Version) -> str:
    """In words: what the one has, and the other lacks."""
    lost = lost_lines(current.shown_files, incoming.shown_files)
    lost += [(path, "(the whole file)") for path in current.blobs if path not in incoming.blobs]
    if not lost:
        return ""
    lines = [f"This takes {count(len(lost), 'line')} out of {current}:"]
    for path, line in lost[:LINES_LISTED]:
        place = "" if path == PROMPT else f"{path}: "
        lines.append(f"− {place}{trim(line, 300)}")
    if len(lost) > LINES_LISTED:
        lines.append(f"… and {len(lost) - LINES_LISTED:,} more.")
    return "\n".join(lines) + "\n"


def changes_of_current(agent: Agent) -> QuerySet[Decision]:
    """The newest first."""
    return agent.decisions.filter(action__in=MADE_CURRENT)


def _line_of(version: Version, been_current: set[int | None]) -> list[Version]:
    """The version and its forebears, as far as the first that has been current."""
    line = [version]
    while line[-1].pk not in been_current and line[-1].parent and line[-1].parent not in line:
        line.append(line[-1].parent)
    return line


def _been_current(agent: Agent) -> set[int | None]:
    return set(changes_of_current(agent).values_list("version", flat=True))


def base_of(version: Version) -> Version:
    """The nearest version in its line, itself included, that has been current. The rest is its own change."""
    been_current = _been_current(version.agent)
    line = _line_of(version, been_current)
    if line[-1].pk in been_current:
        return line[-1]
    # The versions of a workspace have no history here. They start from the default that they came with.
    trial = version.agent.trials.filter(version__in=line).exclude(control__imported_as="").first()
    if trial:
        return trial.control
    return line[-1]


def merged(base: Version, files: Files, current: Version, settlement: Settlement | None = None) -> Files:
    """The current version's files, with whatever `files` changes in those of `base`."""
    merge = Merge(base.files, current.files, files, settlement, current.agent.secret_values)
    if merge.conflicts:
        raise Conflicted(current, merge.conflicts)
    return merge.files


def is_up_to_date(version: Version, current: Version) -> bool:
    """Whether it has every change that the current version has."""
    merge = Merge(base_of(version).files, current.files, version.files)
    return not merge.conflicts and merge.files == version.files and version.blobs == current.blobs


def brought_up_to_date(version: Version, current: Version, settlement: Settlement | None = None) -> Version:
    """The version itself if it lacks nothing, or else a new candidate with the changes of both."""
    if is_up_to_date(version, current):
        return version
    files = merged(base_of(version), version.files, current, settlement)
    if files == current.files:
        raise RatchetError(f"Merged with {current}, that changes nothing, so there is no new version.")
    note = f"Merges {version} with {current}. {version.note}".strip()
    return current.agent.add_candidate(files, current, Version.Origin.MERGED, note)


def why_held(version: Version, current: Version) -> str:
    """Why only a person may make this version current, if it would undo a change of a person's."""
    base = base_of(version)
    if base == current:
        return ""
    changes = changes_of_current(current.agent)
    since = changes.filter(version=base).values_list("pk", flat=True).first() or 0
    been_current = _been_current(current.agent)
    later = changes.filter(pk__gt=since).select_related("version")
    change = next((found for found in later if _is_a_persons(found, been_current)), None)
    if change is None or is_up_to_date(version, current):
        return ""
    what = f"{change.action}: {change.version}"
    return f"{version} would undo a person's change ({what}), so it will not be promoted as it is."


def _is_a_persons(change: Decision, been_current: set[int | None]) -> bool:
    """A change is a person's if a person made it current, or wrote any step of it."""
    if change.version is None or (change.action != "promoted" and change.actor != POLICY):
        return True
    others = been_current - {change.version.pk}
    own_steps = [step for step in _line_of(change.version, others) if step.pk not in others]
    return any(step.origin not in Version.BY_THE_OPTIMIZER for step in own_steps)
