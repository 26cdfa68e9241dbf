"""Ratings and outcomes. A rating of 1 is a thumb up or a single star, and only the whole file can tell which."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agents.live.feedback_metrics import REVIEW, is_ratchets_own
from agents.logs.readers.fields import Fields, as_label, as_list, as_number, as_object, names, plain

THUMBS = names("thumbs thumb thumbs_up thumbs_up_down user_thumbs vote liked helpful is_helpful")
STARS = names("stars star_rating")
RATING = (*names("rating user_rating feedback user_feedback user_score"), *THUMBS, *STARS)
OUTCOMES = names("resolved escalated converted csat nps score")
UP = {*names("up thumbs_up thumb_up upvote good positive like liked helpful yes y true"), "👍"}
DOWN = {
    *names(
        "down thumbs_down thumb_down downvote bad negative dislike disliked unhelpful not_helpful no n false"
    ),
    "👎",
}
LONGEST_NAME = 60
MOST_NAMES = 30
LARGEST_VALUE = 1e9
# Such as "4/5", "4 out of 5" or "4 stars".
_OF_FIVE = re.compile(r"([0-5](?:\.\d)?) [ ]? (/[ ]?5 | out[ ]of[ ]5 | stars?)", re.VERBOSE | re.IGNORECASE)
_OUTCOME_NAME = re.compile(r"[\w -]{1,60}")


class Scale(NamedTuple):
    """The least and the most that a file's ratings of one name come to."""

    least: float = 0
    most: float = 0


def given_in(fields: Fields, *, strictly: bool = False) -> dict[str, Any]:
    """By name, as they are spelt. `strictly` is for metadata, where `score` may well be a variable."""
    given = {}
    for name in filter(fields.spelt.__contains__, RATING if strictly else (*RATING, *OUTCOMES)):
        value = fields.take(name, read=_if_readable)
        if value is not None:
            given[name] = value
    for name in ("feedback", "scores", "outcomes", "outcome"):
        given |= fields.take(name, read=_by_name) or {}
    return given | (fields.take("outcome", "outcomes", read=_outcomes) or {})


def _if_readable(value: Any) -> Any:
    if _thumb(value) is None and _stars(value) is None and as_number(value) is None:
        return None
    return value


def _by_name(value: Any) -> dict[str, Any] | None:
    """From {"resolved": true}, or [{"name": "resolved", "value": 1}]."""
    listed = [score for score in as_list(value) if isinstance(score, dict)]
    named = {as_label(score.get("name") or score.get("key")): _value_of(score) for score in listed}
    return {name: value for name, value in (as_object(value) or named).items() if name} or None


def _value_of(score: dict[str, Any]) -> Any:
    """A category's number means nothing without its name."""
    fields = Fields(score)
    if fields.peek("datatype") in ("CATEGORICAL", "TEXT", "CORRECTION"):
        return fields.peek("stringvalue", "value")
    return fields.peek("score", "value")


def _outcomes(value: Any) -> dict[str, Any] | None:
    if _thumb(value) is not None or as_number(value) is not None:
        return {"outcome": value}
    labels = [as_label(item) or "" for item in as_list(value) or [value]]
    if not all(map(_OUTCOME_NAME.fullmatch, labels)):
        return None
    return {label.casefold(): 1 for label in labels}


def is_rating(name: str) -> bool:
    return plain(name) in RATING


def _thumb(value: Any) -> float | None:
    if isinstance(value, bool):
        return float(value)
    if not isinstance(value, str):
        return None
    # An emoji may be followed by a skin tone.
    word = plain(value) or value.strip()[:1]
    if word in UP:
        return 1.0
    return 0.0 if word in DOWN else None


def _stars(value: Any) -> float | None:
    match = _OF_FIVE.fullmatch(value.strip()) if isinstance(value, str) else None
    return float(match[1]) if match else None


def read(given: dict[str, Any], scale_of: Callable[[str], Scale]) -> tuple[dict[str, float], list[str]]:
    """The values to store, and the names of those that cannot be."""
    values: dict[str, float] = {}
    unused = []
    for name, value in given.items():
        found = _rating(name, value, scale_of) if is_rating(name) else _outcome(name, value)
        if found is None or len(values) >= MOST_NAMES or not values.keys().isdisjoint(found):
            unused.append(name[:LONGEST_NAME])
        else:
            values |= found
    return values, unused


def _outcome(name: str, value: Any) -> dict[str, float] | None:
    number = _thumb(value)
    if number is None:
        number = as_number(value)
    is_ours = is_ratchets_own(name) or name == REVIEW
    if number is None or abs(number) > LARGEST_VALUE or is_ours or len(name) > LONGEST_NAME:
        return None
    return {name: number}


def _rating(name: str, value: Any, scale_of: Callable[[str], Scale]) -> dict[str, float] | None:
    thumb = _thumb(value)
    if thumb is not None:
        return {"rating": thumb}
    stars = _stars(value)
    if stars is not None:
        return _from_stars(stars)
    number = as_number(value)
    if number is None:
        return None
    scale = scale_of(plain(name))
    if scale.most > 5 or scale.least < -1:
        return _outcome("user rating", number)
    if scale.most > 1 or plain(name) in STARS:
        return _from_stars(number)
    if scale.least < 0:
        # Between -1 and 1, a 0 is no vote.
        return {"rating": (number + 1) / 2} if number else {}
    return {"rating": number}


def _from_stars(stars: float) -> dict[str, float]:
    if stars < 1:
        return {}
    if 2 < stars < 4:
        return {"stars": stars}
    return {"stars": stars, "rating": float(stars >= 4)}
