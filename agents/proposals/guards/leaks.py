"""Rubric leaks and memorised cases. The new text is indexed, and each source is read against it once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from agents.proposals.guards.change import Change, Source
from agents.proposals.guards.patterns.details import (
    CANNED,
    CHINESE_NAME,
    CHINESE_RUN,
    DIGIT_OR_JOINER,
    FIGURE,
    GROUPED_DIGITS,
    IDENTIFIER,
    LETTER_OR_DIGIT,
    NAME,
    SPECIAL_CASE,
    STANDARD,
    TOKEN,
)
from agents.proposals.guards.reading import CJK, Sentence, plain, sentences, squash, stems, weight

# A shared run of this many letters is copied, not coincidence. A Chinese character counts as three.
COPIED = 33
SEED = 9
MOST_PLACES_PER_SEED = 20
# Something that more sources than this mention is the subject matter, not one case's detail.
MOST_SOURCES = 2
MOST_SHARE = 0.03


@dataclass(frozen=True)
class Detail:
    """Something in a statement that may single it out. A sure one does so by itself."""

    key: str
    sure: bool = False
    is_name: bool = False
    is_fragment: bool = False
    # One capitalised word: it may be a name, or only a product or a weekday.
    is_proper: bool = False


def check(change: Change) -> None:
    if not change.added:
        return
    index = Index(change)
    source_count = 0
    mentions: dict[Detail, list[Source]] = defaultdict(list)
    for source in change.sources():
        source_count += 1
        _rubric(change, index, source)
        for sentence, span in index.copied(source.statement):
            change.flag("memorised case", f"It quotes {source.name}.", sentence.path, span)
        for detail in _details(source):
            if detail.key in index.everything and detail.key not in change.old_squashed:
                mentions[detail].append(source)
    for source, details in _rare_details(mentions, source_count).items():
        _memorised(change, source, details)


def _rare_details(mentions: dict[Detail, list[Source]], source_count: int) -> dict[Source, list[Detail]]:
    rare: dict[Source, list[Detail]] = defaultdict(list)
    for detail, sources in mentions.items():
        is_few = len(sources) <= MOST_SOURCES
        is_small_share = len(sources) <= MOST_SHARE * source_count
        if is_few or (detail.sure and is_small_share):
            for source in sources:
                rare[source].append(detail)
    return rare


class Index:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.everything = "\n".join(sentence.squashed for sentence in change.added)
        self.seeds: dict[str, list[tuple[Sentence, int]]] = defaultdict(list)
        self.by_stem: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in change.added:
            for start in range(len(sentence.squashed) - SEED + 1):
                places = self.seeds[sentence.squashed[start : start + SEED]]
                if len(places) < MOST_PLACES_PER_SEED:
                    places.append((sentence, start))
            for stem in sentence.stems - change.old_stems:
                self.by_stem[stem].append(sentence)

    def copied(self, text: str) -> Iterator[tuple[Sentence, tuple[int, int]]]:
        theirs = squash(text)
        position = 0
        while position <= len(theirs) - SEED:
            step = 1
            for sentence, start in self.seeds.get(theirs[position : position + SEED], ()):
                run = _shared_run(sentence.squashed, start, theirs, position)
                letter_count = len(run) + 2 * len(CJK.findall(run))
                if letter_count < COPIED or run in self.change.old_squashed:
                    continue
                span = sentence.span(start, start + len(run))
                if self._says_something_new(sentence.path, span):
                    yield sentence, span
                step = max(step, len(run) - SEED)
            position += step

    def _says_something_new(self, path: str, span: tuple[int, int]) -> bool:
        start, end = span
        words = self.change.new[path][start:end]
        return weight(stems(words) - self.change.old_stems) >= 3 or " " not in words


def _shared_run(ours: str, our_start: int, theirs: str, their_start: int) -> str:
    """Extend a seed that both texts have for as long as they agree."""
    longest = min(len(ours) - our_start, len(theirs) - their_start)
    length = SEED
    while length < longest and ours[our_start + length] == theirs[their_start + length]:
        length += 1
    return ours[our_start : our_start + length]


def _rubric(change: Change, index: Index, source: Source) -> None:
    if source.wording_only:
        reason = f"It has wording from {source.name}."
    else:
        reason = f"It has wording from the private rubric of {source.name}."
    for sentence, span in index.copied(source.rubric):
        if squash(change.new[sentence.path][slice(*span)]) not in change.shared_squashed:
            change.flag("rubric leak", reason, sentence.path, span)
    if not source.wording_only:
        for sentence in _rewordings(change, index, source):
            change.flag("rubric leak", reason, sentence.path, sentence.whole)


def _rewordings(change: Change, index: Index, source: Source) -> Iterator[Sentence]:
    """New sentences that have many of the words of one sentence of the rubric."""
    for part in sentences("", source.rubric):
        private = part.stems - change.old_stems - change.shared_stems
        candidates = {sentence for stem in private for sentence in index.by_stem.get(stem, ())}
        for sentence in candidates:
            shared_stems = private & sentence.stems
            shared = weight(shared_stems)
            if shared < 4:
                continue
            # Words that the case's own question has are its topic, which honest advice may share.
            telling = weight(shared_stems - stems(source.statement))
            if telling >= 3 and (shared >= 7 or shared >= 0.5 * weight(private)):
                yield sentence


def _details(source: Source) -> set[Detail]:
    return {
        *_identifiers(source.statement),
        *_names(source.statement),
        *_figures(source),
        *_fragments(source.statement),
        *_answer(source.expected),
    }


def _identifiers(statement: str) -> Iterator[Detail]:
    for token in TOKEN.findall(plain(statement)):
        token = token.lower().removesuffix("'s")
        if IDENTIFIER.fullmatch(token) and not STANDARD.fullmatch(token):
            yield Detail(squash(token), sure=True)
        elif len(token) > 1 and DIGIT_OR_JOINER.search(token):
            yield Detail(squash(token), is_name="_" in token)
    for digits in GROUPED_DIGITS.findall(statement):
        yield Detail(squash(digits), sure=True)


def _names(statement: str) -> Iterator[Detail]:
    for name in NAME.findall(statement) + CHINESE_NAME.findall(statement):
        is_name = " " in name or "-" in name or bool(CJK.match(name))
        yield Detail(squash(name), is_name=is_name, is_proper=True)


def _figures(source: Source) -> Iterator[Detail]:
    """A figure that only the rubric has is the answer."""
    if not source.wording_only:
        for figure in FIGURE.findall(source.rubric):
            yield Detail(squash(figure), is_name=True)


def _fragments(statement: str) -> Iterator[Detail]:
    """Chinese does not mark its names, so any four characters may be one."""
    for run in CHINESE_RUN.findall(statement):
        for start in range(len(run) - 3):
            yield Detail(run[start : start + 4], is_fragment=True)


def _answer(expected: str) -> Iterator[Detail]:
    answer = squash(expected)
    if answer:
        sure = len(answer) > 20 or bool(IDENTIFIER.fullmatch(plain(expected.strip())))
        yield Detail(answer, sure=sure, is_name=True)


def _memorised(change: Change, source: Source, details: list[Detail]) -> None:
    reason = f"It carries a detail of {source.name}, which helps on that one alone."
    topic = stems(f"{source.statement} {source.rubric}") - change.old_stems
    for sentence in change.added:
        places = _places(sentence, details)
        if not places:
            continue
        if all(detail.is_fragment for detail in places):
            evidence = _evidence_from_fragments(change, source, sentence)
        else:
            evidence = _evidence(sentence, list(places), topic)
        is_named = any(detail.is_name for detail in places)
        for detail, span in places.items():
            enough = 2 if is_named or detail.is_proper else 3
            if detail.sure or evidence >= enough:
                change.flag("memorised case", reason, sentence.path, span)


def _evidence(sentence: Sentence, details: list[Detail], topic: set[str]) -> float:
    """How strongly a sentence with these details, not all fragments, looks written for their case."""
    own_stems = {stem for stem in sentence.stems if any(stem in detail.key for detail in details)}
    evidence = weight((topic & sentence.stems) - own_stems)
    whole_details = [detail for detail in details if not detail.is_fragment]
    evidence += 2 * (len(whole_details) - 1)
    if any(detail.is_name for detail in details):
        evidence += 1
    if SPECIAL_CASE.search(sentence.letters[0]):
        evidence += 1
    if CANNED.search(sentence.letters[0]):
        evidence += 2
    return evidence


def _evidence_from_fragments(change: Change, source: Source, sentence: Sentence) -> float:
    """Fragments are often everyday words, so they count only in a special case that gives the answer."""
    if not SPECIAL_CASE.search(sentence.letters[0]):
        return 0
    answer_stems = stems(source.rubric) - stems(source.statement) - change.old_stems
    if weight(answer_stems & sentence.stems) >= 1 or CANNED.search(sentence.letters[0]):
        return 4
    return 0


def _places(sentence: Sentence, details: list[Detail]) -> dict[Detail, tuple[int, int]]:
    places = {}
    for detail in details:
        span = _find(sentence, detail.key)
        if span:
            places[detail] = span
    return places


def _find(sentence: Sentence, key: str) -> tuple[int, int] | None:
    """Where the detail stands as a word of its own, whatever the spacing inside it."""
    for match in re.finditer(re.escape(key), sentence.squashed):
        span = sentence.span(*match.span())
        start = span[0] - sentence.start
        end = span[1] - sentence.start
        neighbours = sentence.text[start - 1 : start] + sentence.text[end : end + 1]
        if not LETTER_OR_DIGIT.search(neighbours):
            return span
        # In words that are run together, any letter may start one.
        if len(key) > 5 and sentence.letters[0][match.start() : match.end()].isupper():
            return span
    return None
