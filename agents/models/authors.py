"""Who wrote a proposal, in words."""

from django.db.models import Case, CharField, F, Q, Value, When

from agents.models.version import Version

JOB = "an improvement job"
CORRECTION = "a correction"

_IS_A_PERSONS_EDIT = (
    Q(candidate__origin=Version.Origin.EDITED)
    & Q(replaces__isnull=False)
    & ~Q(replaces__candidate__origin=Version.Origin.EDITED)
)
# The author that a proposal names. If it names none, what its origin tells.
SHOWN = Case(
    When(~Q(author=""), then=F("author")),
    When(Q(scores_seen__isnull=False), then=Value("the live cycle")),
    When(_IS_A_PERSONS_EDIT, then=F("replaces__decided_by")),
    When(Q(replaces__scores_seen__isnull=False), then=Value("the live cycle")),
    When(candidate__origin__in=Version.BY_THE_OPTIMIZER, then=Value(JOB)),
    When(candidate__origin=Version.Origin.FEEDBACK, then=Value(CORRECTION)),
    default=Value("a person"),
    output_field=CharField(),
)


def on_behalf(writer: str, person: str | None) -> str:
    if person:
        return f"{writer} that {person} asked for"
    return writer
