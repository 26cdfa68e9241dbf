"""The kinds of failure in some train results: their totals, and a few cases that between them show each kind."""

from collections import Counter
from typing import Any, NamedTuple

from benchmarks.evaluator.train_results import Lesson
from harness.text import fold, trim

MOST_OF_A_GROUP = 10
LONGEST_NAME = 60
NO_LABEL = "none of the expected answers"


class Kind(NamedTuple):
    group: str
    name: str


class Failures:
    def __init__(self, studied: list[Lesson]) -> None:
        self.studied = studied
        self.lost = [lesson for lesson in studied if lesson.lost]
        answers = [lesson.expected for lesson in studied if 0 < len(lesson.expected) <= LONGEST_NAME]
        labels = {fold(answer): answer for answer in answers}
        # Answers are labels if they recur.
        self.labels = labels if 1 < len(labels) <= 0.75 * len(answers) else {}
        self.kinds = [self._kinds_of(lesson) for lesson in self.lost]
        self.counts = Counter(kind for kinds in self.kinds for kind in kinds)

    def _kinds_of(self, lesson: Lesson) -> list[Kind]:
        kinds = [Kind("by_check", name) for name, passed in lesson.checks if not passed]
        kinds += [Kind("by_field", name) for name in lesson.wrong_fields]
        kinds += [Kind("by_tag", tag) for tag in lesson.tags]
        wanted = self.labels.get(fold(lesson.expected))
        replied = self.labels.get(fold(lesson.reply), NO_LABEL)
        if wanted and replied != wanted and not lesson.wrong_fields:
            kinds.append(Kind("confusions", f"expected {wanted}, replied {replied}"))
        if lesson.cut_off:
            kinds.append(Kind("other", "the reply was cut off"))
        if not lesson.reply.strip():
            kinds.append(Kind("other", "the reply was empty"))
        return list(dict.fromkeys(kinds))

    def totals(self) -> dict[str, Any]:
        """How many cases failed in each way, the commonest first."""
        sizes = Counter(Kind("by_tag", tag) for lesson in self.studied for tag in set(lesson.tags))
        sizes.update(Kind("by_check", name) for lesson in self.studied for name in dict(lesson.checks))
        groups: dict[str, dict[str, str]] = {}
        for kind, failed in self.counts.most_common():
            group = groups.setdefault(kind.group, {})
            if len(group) < MOST_OF_A_GROUP:
                group[trim(kind.name, 3 * LONGEST_NAME)] = f"{failed} of {sizes[kind] or len(self.studied)}"
        return {"cases_that_lost_points": f"{len(self.lost)} of {len(self.studied)}", **groups}

    def covering(self, most: int) -> list[Lesson]:
        """Each next case is the one with the most of the kinds that have been shown least. Ties go by their order."""
        shown: Counter[Kind] = Counter()
        left = list(range(len(self.lost)))

        def news(position: int) -> float:
            # A kind that is not yet shown outweighs any that is, however common.
            kinds = self.kinds[position]
            return sum((1 + self.counts[kind] / len(self.lost)) / 100 ** shown[kind] for kind in kinds)

        chosen: list[Lesson] = []
        while left and len(chosen) < most:
            best = max(left, key=news)
            left.remove(best)
            shown.update(self.kinds[best])
            chosen.append(self.lost[best])
        return chosen
