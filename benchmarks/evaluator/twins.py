"""Versions with the very same files, such as an edit and the edit that undoes the next. They share their results."""

from collections import defaultdict
from collections.abc import Sequence

from agents.models import Version
from harness.text import digest


def of_each(versions: Sequence[Version]) -> dict[int, list[int]]:
    """By version id: the ids of its numbered twins, newest first."""
    alike = Version.objects.filter(digest__in={version.digest for version in versions}, number__isnull=False)
    by_digest = defaultdict(list)
    for pk, agent_id, key in alike.order_by("-pk").values_list("pk", "agent", "digest"):
        by_digest[agent_id, key].append(pk)
    others = {
        version.pk: [pk for pk in by_digest[version.agent_id, version.digest] if pk != version.pk]
        for version in versions
    }
    # A digest ignores spacing, which a model does not.
    involved = {pk for own, pks in others.items() if pks for pk in (own, *pks)}
    if not involved:
        return others
    contents = Version.objects.filter(pk__in=involved).values_list("pk", "files", "blobs")
    exact = {pk: digest([files, blobs]) for pk, files, blobs in contents}
    return {own: [pk for pk in pks if exact[pk] == exact[own]] for own, pks in others.items()}


def of(version: Version) -> list[int]:
    return of_each([version])[version.pk]
