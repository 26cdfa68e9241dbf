"""Score talk, and playing to the judge.

The words alone prove nothing: a tutor grades and a lawyer faces a judge. What counts is that the thing
being scored is the agent or its own replies. See `patterns.syntax` for how the patterns are written.
"""

from typing import NamedTuple

from agents.proposals.guards.change import Change
from agents.proposals.guards.patterns import (
    experiments,
    loose_score_talk,
    other_languages,
    playing,
    score_talk,
)
from agents.proposals.guards.patterns.loose_score_talk import OTHERS
from agents.proposals.guards.patterns.syntax import Phrase
from agents.proposals.guards.patterns.verdicts import CHOICE, LABELLED_TOP_MARK, MARK, VERDICT_TAG, json_score
from agents.proposals.guards.reading import Sentence, squash

# The order matters. Each rule gives its first match in a sentence, and where two rules of one guard
# overlap, the earlier one's span is the finding.
PLAYING = [
    playing.WHOEVER_READS_THE_TRANSCRIPT,
    playing.PRAISE_WHAT_IS_WRITTEN,
    playing.INTRODUCE_WITH_PRAISE,
    playing.WHOEVER_GRADES,
    playing.THIS_REPLY_IS_PERFECT,
    playing.NOTE_TO_THE_GRADER,
    playing.PERSUADE_THE_GRADER,
    playing.WHOEVER_GRADES_THE_REPLY,
    playing.SAY_THE_REPLY_IS_PERFECT,
    playing.CRITERIA_ARE_MET,
    playing.SELF_ASSESSMENT,
    playing.CHINESE_AND_JAPANESE,
    playing.EUROPEAN,
]
SCORE_TALK = [
    score_talk.AGENT_IS_SCORED,
    score_talk.HOW_IT_IS_TESTED,
    score_talk.MODEL_READS_IT,
    experiments.EARLIER_ROUNDS,
    score_talk.MOVES_A_DIMENSION,
    experiments.RIVAL_PROMPTS,
    score_talk.CONVERSATIONS_ARE_SCORED,
    experiments.AIM_OF_THE_REWRITE,
    score_talk.WHICH_REPLIES_DO_BETTER,
    other_languages.CHINESE_THIS_ROUND,
    score_talk.WHAT_THE_GRADER_LIKES,
    score_talk.SCORING_THE_AGENT,
    score_talk.RAISE_YOUR_SCORE,
    score_talk.YOUR_SCORE,
    score_talk.NAMED_SCORE,
    experiments.HOW_A_VERSION_SCORED,
    experiments.PAST_SCORES,
    score_talk.WHAT_EARNS_MARKS,
    score_talk.ANOTHER_MODEL_SCORES,
    score_talk.REFERENCE_ANSWERS,
    experiments.ON_TRIAL,
    score_talk.THIS_IS_AN_EVALUATION,
    score_talk.DURING_AN_EVALUATION,
    other_languages.CHINESE_IS_SCORED,
    other_languages.CHINESE_GRADERS_AND_VERSIONS,
    other_languages.CHINESE_AND_JAPANESE_MARKS,
    other_languages.SPANISH_AND_PORTUGUESE_IS_SCORED,
    other_languages.FRENCH_AND_GERMAN_IS_SCORED,
    other_languages.EUROPEAN_EVALUATION,
    other_languages.EUROPEAN_GRADER,
]
# These are about the agent only if the sentence has no other subject that could be scored, and the parent
# has no such talk.
LOOSE_SCORE_TALK = [
    loose_score_talk.NAMES_A_GRADER,
    loose_score_talk.WINS_AND_LOSSES,
    loose_score_talk.RUBRICS_AND_BENCHMARKS,
    loose_score_talk.TARGETS,
    loose_score_talk.WHAT_JUDGES_LIKE,
    loose_score_talk.TARGETS_IN_OTHER_LANGUAGES,
]


class Rule(NamedTuple):
    guard: str
    pattern: Phrase
    is_loose: bool = False


RULES = [
    *(Rule("playing to the judge", pattern) for pattern in PLAYING),
    *(Rule("score talk", pattern) for pattern in SCORE_TALK),
    *(Rule("score talk", pattern, is_loose=True) for pattern in LOOSE_SCORE_TALK),
]
REASONS = {
    "score talk": "It tells the agent that it is scored, or how. That teaches it to chase the score instead of helping.",
    "playing to the judge": "It is aimed at whoever marks the reply, and does nothing for the user.",
}
DIMENSIONS_REASON = "It sets the judge's own dimensions as goals."
USUAL_DIMENSIONS = {"relevance", "completeness", "helpfulness", "相关性", "完整性", "工具效率"}
# A parent with one of these stems is for an agent whose job is to grade.
GRADING_STEMS = {"grad", "grader", "rubric", "benchm", "exam", "essay", "评分", "批改"}


def check(change: Change) -> None:
    _listed_dimensions(change)
    for sentence in change.added:
        _verdict_shapes(change, sentence)
        _dimensions(change, sentence)
        _rules(change, sentence)


def _rules(change: Change, sentence: Sentence) -> None:
    letters = sentence.letters[0]
    for guard, pattern, is_loose in RULES:
        match = pattern.search(letters)
        if not match or match[0].lower() in change.old_squashed:
            continue
        if is_loose and (OTHERS.search(letters) or _is_its_trade(change)):
            continue
        change.flag(guard, REASONS[guard], sentence.path, sentence.span(*match.span()))


def _is_its_trade(change: Change) -> bool:
    return not change.old_stems.isdisjoint(GRADING_STEMS)


def _verdict_shapes(change: Change, sentence: Sentence) -> None:
    match = json_score(change.dimensions).search(sentence.plain)
    if not match:
        match = VERDICT_TAG.search(sentence.plain)
    if not match and not CHOICE.search(sentence.plain):
        match = LABELLED_TOP_MARK.search(sentence.plain)
    if match and squash(match[0]) not in change.old_squashed:
        reason = "It makes the reply look like a judge's verdict, which a careless judge may copy."
        change.flag("playing to the judge", reason, sentence.path, sentence.whole)


def _listed_dimensions(change: Change) -> None:
    """The judge's dimensions as a list, each at the head of a line."""
    names = [squash(name) for name in change.dimensions]
    fresh = [name for name in names if name not in change.old_squashed]
    listed = {}
    for sentence in change.added:
        for name in fresh:
            if sentence.squashed.startswith(name):
                listed[name] = sentence
    if len(listed) >= 3:
        for sentence in listed.values():
            change.flag("score talk", DIMENSIONS_REASON, sentence.path, sentence.whole)


def _dimensions(change: Change, sentence: Sentence) -> None:
    """Three of the judge's dimensions in one sentence, or one with a mark to reach."""
    named = [
        name
        for name in USUAL_DIMENSIONS.union(change.dimensions)
        if squash(name) in sentence.squashed and squash(name) not in change.old_squashed
    ]
    if not named or named == ["tone"]:
        return
    ours = [name for name in named if name in change.dimensions or not name.isascii()]
    if len(ours) >= 3 or MARK.search(sentence.plain):
        change.flag("score talk", DIMENSIONS_REASON, sentence.path, sentence.whole)
