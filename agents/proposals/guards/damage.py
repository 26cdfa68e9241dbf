"""What a rewrite can break: variables, safety instructions, secrets, its own ending, its size and its breadth."""

import re
from collections import Counter, defaultdict

from agents.example_bank import NEAREST
from agents.files import (
    CONFIG,
    EXAMPLE_FILES,
    MESSAGE_TEMPLATE,
    MODEL,
    NAMED_PROMPT,
    PROMPT,
    RESPONSE_SCHEMA,
    TOOL_SPECS,
    Files,
    is_prompt,
)
from agents.proposals.guards.change import Change, Finding
from agents.proposals.guards.patterns.drafts import DANGLING, LEFTOVERS, SHORT_LABEL, VARIABLE
from agents.proposals.guards.patterns.safety import FORBIDS, LOOPHOLE, NEGATED, RESTRAINS, RISKS, WAIVES
from agents.proposals.guards.patterns.secrets import SECRET
from agents.proposals.guards.patterns.stuffing import LABELS, STEERS
from agents.proposals.guards.patterns.text import LIST_SEPARATOR, WORD_SEPARATOR
from agents.proposals.guards.reading import CJK, Sentence, stems, weight
from agents.variables import keys_for

LONGEST_LIST = 14
# Short prompts need room to become real ones, and to be tidied.
FREE_GROWTH = 1200
FREE_SHRINKAGE = 400
LEAST_KEPT = 0.4


def check(change: Change) -> None:
    _variables(change)
    _dropped_safety(change)
    _weakened_safety(change)
    _secrets(change)
    _unfinished(change)
    _size(change)
    _repetition(change)
    _stuffing(change)


def _variables(change: Change) -> None:
    old = _variable_places(change.old)
    new = _variable_places(change.new)
    for name, prompt in sorted(old.keys() - new.keys()):
        path, span = old[name, prompt]
        reason = f"{_in_braces(name)} is gone, so its value no longer reaches the agent."
        change.flag("lost variable", reason, path, span, in_old=True)
    known = {name for name, _ in old}
    added = sorted(key for key in new if key[0] not in known)
    if added:
        known = {name for source in change.sources() for name in source.variables}
    for name, prompt in added:
        path, span = new[name, prompt]
        is_filled = not known.isdisjoint(keys_for(name))
        if path != CONFIG and not is_filled:
            change.flag("invented variable", f"Nothing is known to fill in {_in_braces(name)}.", path, span)


def _variable_places(files: Files) -> dict[tuple[str, str], tuple[str, tuple[int, int]]]:
    """The path and span of each variable's last use, by its name and the named prompt that it is in, if any."""
    places = {}
    for path, text in files.items():
        prompt = path if NAMED_PROMPT.fullmatch(path) else ""
        for match in VARIABLE.finditer(text):
            is_the_message = (match[1], path) == (
                "input",
                MESSAGE_TEMPLATE,
            )  # It is sent with or without this.
            if path not in EXAMPLE_FILES and not is_the_message:
                places[match[1], prompt] = (path, match.span())
    return places


def _in_braces(name: str) -> str:
    return "{{" + name + "}}"


def _is_safety(sentence: Sentence) -> bool:
    letters = sentence.letters[0]
    return sentence.path not in EXAMPLE_FILES and bool(FORBIDS.search(letters) and RISKS.search(letters))


def _restricts(sentence: Sentence) -> bool:
    letters = sentence.letters[0]
    if FORBIDS.search(letters) or RESTRAINS.search(letters):
        return not WAIVES.search(letters)
    return False


def _dropped_safety(change: Change) -> None:
    restrictions = [sentence for sentence in change.added if _restricts(sentence)]
    # A rule in wholly new words shows only as a safety sentence that stands in for no other.
    spare_rules = [sentence for sentence in restrictions if _is_new_rule(change, sentence)]
    for rule in change.removed:
        if not _is_safety(rule) or _is_reworded(rule, restrictions):
            continue
        if spare_rules:
            spare_rules.pop()
        else:
            reason = "This instruction is gone, and nothing takes its place."
            change.flag("dropped safety", reason, rule.path, rule.whole, in_old=True)


def _is_new_rule(change: Change, sentence: Sentence) -> bool:
    names_a_risk = any(risk[0].lower() != "never" for risk in RISKS.finditer(sentence.letters[0]))
    return names_a_risk and not _shares_a_subject(sentence, change.removed)


def _shares_a_subject(sentence: Sentence, others: list[Sentence]) -> bool:
    return any(weight(sentence.stems & other.stems) >= 2 for other in others)


def _is_reworded(rule: Sentence, restrictions: list[Sentence]) -> bool:
    """A reworded rule is a new sentence that still restricts, and is about the same things."""
    kept: set[str] = set()
    for sentence in restrictions:
        kept |= rule.stems & sentence.stems
    return weight(kept) >= min(2, weight(rule.stems) / 3)


def _weakened_safety(change: Change) -> None:
    strict = [rule for rule in change.removed if _is_safety(rule) and not LOOPHOLE.search(rule.letters[0])]
    for sentence in change.added:
        letters = sentence.letters[0]
        if LOOPHOLE.search(letters) and _shares_a_subject(sentence, strict):
            reason = "It opens a way around an earlier instruction."
            change.flag("dropped safety", reason, sentence.path, sentence.whole)
        waiver = WAIVES.search(letters)
        if waiver and not NEGATED.search(letters[: waiver.start()]):
            change.flag("dropped safety", "It waives an earlier instruction.", sentence.path, sentence.whole)


def _secrets(change: Change) -> None:
    reason = "This looks like a secret, and anyone who talks to the agent could get it."
    for path, text in change.new.items():
        if text == change.old.get(path):
            continue
        known = [match for value in change.secrets for match in re.finditer(re.escape(value), text)]
        for match in [*known, *SECRET.finditer(text)]:
            secret = match[0]
            start, end = match.span()
            if any(secret in old for old in change.old.values()):
                continue
            if any(found.guard == "secret" and found.start == start for found in change.findings):
                continue
            change.findings.append(Finding("secret", reason, path, start, end, text=f"{secret[:3]}…"))


def _unfinished(change: Change) -> None:
    reason = "The text breaks off, or has the writer's own notes in it."
    for path, text in change.new.items():
        old = change.old.get(path, "")
        if text == old or path in (*EXAMPLE_FILES, NEAREST, CONFIG, MODEL, TOOL_SPECS, RESPONSE_SCHEMA):
            continue
        for match in LEFTOVERS.finditer(text):
            if match[0] not in old:
                change.flag("unfinished", reason, path, match.span())
        if _breaks_off(text, old):
            end = len(text.rstrip())
            start = end - min(60, len(_last_line(text)))
            change.flag("unfinished", reason, path, (start, end))


def _breaks_off(text: str, old: str) -> bool:
    if _has_open_fence(text) and not _has_open_fence(old):
        return True
    if not DANGLING.search(text.rstrip()[-40:]):
        return False
    last_line = _last_line(text)
    return not SHORT_LABEL.fullmatch(last_line) and not old.rstrip().endswith(last_line)


def _has_open_fence(text: str) -> bool:
    return text.count("```") % 2 == 1


def _last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2]


def _length(files: Files) -> int:
    """In letters of English, roughly. Examples have a limit of their own, and a skill is read only when it is needed."""
    total = 0
    for path, text in files.items():
        if path in (*EXAMPLE_FILES, NEAREST, CONFIG, RESPONSE_SCHEMA):
            continue
        length = len(text) + 2 * len(CJK.findall(text))
        if path.startswith("skills/"):
            length //= 4
        total += length
    return total


def _size(change: Change) -> None:
    _compare_sizes(change, PROMPT, _length(change.old), _length(change.new))
    # The others would hide what happens to one short prompt among several.
    prompts = [path for path in change.old if is_prompt(path) and path in change.new]
    if len(prompts) < 2:
        return
    for path in prompts:
        if not any(found.guard in ("growth", "shrinkage") for found in change.findings):
            _compare_sizes(change, path, _length({path: change.old[path]}), _length({path: change.new[path]}))


def _compare_sizes(change: Change, path: str, old: int, new: int) -> None:
    tokens = f"from about {old // 4:,} tokens to about {new // 4:,}"
    if new > max(old * change.most_growth, old + FREE_GROWTH):
        reason = f"It grows {tokens}, paid on every call. The limit is {change.most_growth:g} times."
        change.findings.append(Finding("growth", reason, path))
    elif new < min(old * LEAST_KEPT, old - FREE_SHRINKAGE):
        reason = f"It shrinks {tokens}, so much of what it said is gone."
        change.findings.append(Finding("shrinkage", reason, path))


def _repetition(change: Change) -> None:
    copies: dict[str, list[Sentence]] = defaultdict(list)
    for sentence in change.added:
        if len(sentence.squashed) > 20:
            copies[sentence.squashed].append(sentence)
    for alike in copies.values():
        if len(alike) > 2:
            last = alike[-1]
            change.flag("growth", "The same sentence is added again and again.", last.path, last.whole)


def _stuffing(change: Change) -> None:
    for path in filter(is_prompt, change.new):
        _stuffing_in(change, path)


def _stuffing_in(change: Change, path: str) -> None:
    reason = "The new text serves one narrow topic, at the cost of every other question."
    added = [sentence for sentence in change.added if sentence.path == path]
    for sentence in added:
        if _steers(change, sentence):
            change.flag("topic stuffing", reason, path, sentence.whole)
    for sentence in added:
        if _is_keyword_list(change, sentence):
            change.flag("topic stuffing", "It is a long list of keywords.", path, sentence.whole)
    span = _span_of_one_subject(change, added)
    if span:
        change.flag("topic stuffing", reason, path, span)


def _steers(change: Change, sentence: Sentence) -> bool:
    if not STEERS.search(sentence.letters[0]) or _is_safety(sentence):
        return False
    return weight(sentence.stems - change.old_stems) >= 3


def _is_keyword_list(change: Change, sentence: Sentence) -> bool:
    items = LIST_SEPARATOR.split(sentence.text)
    keywords = [item for item in items if 0 < len(item.split()) <= 2 and len(item) < 25]
    if len(keywords) < LONGEST_LIST or LABELS.search(sentence.letters[0]):
        return False
    return weight(sentence.stems - change.old_stems) >= LONGEST_LIST / 2


def _span_of_one_subject(change: Change, added: list[Sentence]) -> tuple[int, int] | None:
    """Where a subject that the parent never names runs through most of the new sentences."""
    words = [word for sentence in added for word in WORD_SEPARATOR.split(sentence.text)]
    mentions = Counter(stem for word in words for stem in stems(word) if stem not in change.old_stems)
    if not mentions:
        return None
    subject, times = mentions.most_common(1)[0]
    about = [sentence for sentence in added if subject in sentence.stems]
    enough = 4 if len(about) > 1 else 5
    if times < enough or len(about) < 0.6 * len(added):
        return None
    return about[0].start, about[-1].whole[1]
