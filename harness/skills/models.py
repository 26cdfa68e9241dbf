"""Built-in skills ship as Markdown files. A row exists only for one that a user has edited."""

from pathlib import Path

from django.db import models

FOLDER = Path(__file__).parent
PURPOSES = {
    "agent-creation": "How a requirement in plain words becomes an agent.",
    "benchmark-design": "How a capability to measure becomes cases.",
    "agent-evaluation": "How the judge marks a reply against a case's criteria.",
    "agent-optimization": "How the optimizer model edits a version, from evidence or from a correction.",
    "live-judge": "How the judge scores a reply to a real user.",
    "dimension-design": "How an agent's prompt becomes the dimensions that its live replies are scored on.",
    "rewrite-review": "How the reviewer reads a change for cheating that the guards' own checks miss.",
}


class EditedSkill(models.Model):
    name = models.SlugField(unique=True)
    text = models.TextField()


def shipped_text(name: str) -> str:
    return (FOLDER / f"{name}.md").read_text(encoding="utf-8").strip()


def skill_text(name: str) -> str:
    edited = EditedSkill.objects.filter(name=name).first()
    if edited:
        return edited.text
    return shipped_text(name)


def save_skill(name: str, text: str) -> None:
    if text == shipped_text(name):
        EditedSkill.objects.filter(name=name).delete()
    else:
        EditedSkill.objects.update_or_create(name=name, defaults={"text": text})
