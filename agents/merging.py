"""Merge two changes to one version's files, by line. No database is involved."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from merge3 import Merge3

from agents.example_bank import BANK, NEAREST
from agents.files import CONFIG, EXAMPLES, PROMPT, Files, validate
from harness import yamls
from harness.errors import RatchetError
from harness.secrets import unscrub
from harness.text import digest

# Matching is quadratic at worst. A longer file that both sides changed is one conflict.
MOST_LINES = 5000
STRUCTURED = (CONFIG, EXAMPLES, BANK, NEAREST)


@dataclass(frozen=True)
class Conflict:
    """Lines that both sides changed, each in its own way."""

    path: str
    base: str
    current: str
    changed: str

    @property
    def both(self) -> str:
        return "\n".join(filter(None, [self.current, self.changed]))

    @property
    def key(self) -> str:
        """It stands for these very lines, so an answer never settles a conflict that its author did not see."""
        return f"conflict-{digest(vars(self))[:16]}"


@dataclass(frozen=True)
class Settlement:
    """A person's answers. Under a conflict's key is "current", "changed" or "own", and under <key>-text their own."""

    answers: Mapping[str, object] = field(default_factory=dict)

    def text_for(self, conflict: Conflict, secrets: Collection[str]) -> str | None:
        match self.answers.get(conflict.key):
            case "current":
                return conflict.current
            case "changed":
                return conflict.changed
            case "own":
                typed = str(self.answers.get(f"{conflict.key}-text", "")).replace("\r\n", "\n")
                return unscrub(typed, conflict.both, secrets)
        return None


class Merge:
    """What `changed` did to `base`, applied to `current`. The files are of use only if no conflict is left."""

    def __init__(
        self,
        base: Files,
        current: Files,
        changed: Files,
        settlement: Settlement | None = None,
        secrets: Collection[str] = (),
    ) -> None:
        self.settlement = settlement or Settlement()
        self.secrets = secrets
        self.conflicts: list[Conflict] = []
        self.files: Files = {}
        for path in current | changed:
            text = self._file(path, base.get(path), current.get(path), changed.get(path))
            if text is not None:
                self.files[path] = text

    def _file(self, path: str, base: str | None, current: str | None, changed: str | None) -> str | None:
        """None stands for a file that is not there."""
        if changed in (base, current):
            return current
        if current == base:
            return changed
        whole = Conflict(path, base or "", current or "", changed or "")
        text = self._by_line(whole)
        if text is None:
            text = self._settle(whole)
        if text.strip() or path in (PROMPT, CONFIG):
            return text
        return None

    def _by_line(self, file: Conflict) -> str | None:
        """None if only a person can say what the whole file should be."""
        base, current, changed = map(_lines, (file.base, file.current, file.changed))
        if not all(0 < len(lines) <= MOST_LINES for lines in (base, current, changed)):
            return None
        is_clean = True
        merged: list[str] = []
        for kind, *parts in Merge3(base, current, changed).merge_groups():
            if kind != "conflict":
                merged += parts[0]
                continue
            was, ours, theirs = map(list, parts)
            lines = None if was else _both_additions(file.path, ours, theirs)
            if lines is None:
                is_clean = False
                conflict = Conflict(file.path, "\n".join(was), "\n".join(ours), "\n".join(theirs))
                lines = _lines(self._settle(conflict))
            merged += lines
        text = "\n".join(merged)
        if is_clean and _brings_back(base, current, changed, merged):
            return None
        if not self.conflicts and not _is_sound(file.path, text):
            return None
        for side in (file.current, file.changed):
            if _lines(side) == merged:
                return side
        if file.current.endswith("\n"):
            text += "\n"
        return text

    def _settle(self, conflict: Conflict) -> str:
        text = self.settlement.text_for(conflict, self.secrets)
        if text is None:
            self.conflicts.append(conflict)
            return conflict.current
        return text


def _lines(text: str) -> list[str]:
    """A form changes line ends and outer space, which is no change of a person's."""
    text = text.replace("\r\n", "\n").rstrip().lstrip("\n")
    if not text:
        return []
    return text.split("\n")


def _both_additions(path: str, current: list[str], changed: list[str]) -> list[str] | None:
    """Both sides only added lines at one place, most often the end of a prompt. None if they cannot just be joined."""
    if _holds(current, changed):
        return current
    if _holds(changed, current):
        return changed
    shared = 0
    while current[shared] == changed[shared]:
        shared += 1
    if not any(current[:shared]):
        shared = 0
    said_twice = [line for line in {*current} & {*changed[shared:]} if len(line.split()) > 1]
    if said_twice and path not in STRUCTURED:
        return None
    return current + changed[shared:]


def _brings_back(base: list[str], current: list[str], changed: list[str], merged: list[str]) -> bool:
    """A line that one side removed and the other moved looks like one that both removed, and a new one."""
    removed = {*base} - ({*current} & {*changed})
    return any(len(line.strip()) > 3 for line in removed.intersection(merged))


def _holds(lines: list[str], others: list[str]) -> bool:
    """Whether the others are all among the lines, in order."""
    left = iter(lines)
    return all(line in left for line in others)


def _is_sound(path: str, text: str) -> bool:
    """Lines that merge cleanly can still make YAML that is broken, or that sets one key twice."""
    if path not in STRUCTURED:
        return True
    try:
        validate({path: text})
    except RatchetError:
        return False
    return path == BANK or not yamls.repeats_a_key(text)


def lost_lines(old: Files, new: Files) -> list[tuple[str, str]]:
    """Each line of the old files that the new ones lack, with its path."""
    lost = []
    for path, text in old.items():
        if new.get(path) != text:
            gone = Counter(map(str.strip, _lines(text))) - Counter(map(str.strip, _lines(new.get(path, ""))))
            lost += [(path, line) for line in gone if line]
    return lost
