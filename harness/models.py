from django.db import models

from harness.accounts.models import Member, SignInAttempt, Token
from harness.jobs.models import Job, Step, Worker
from harness.llm.models import Habits, Price, Provider
from harness.once import Submission
from harness.skills.models import EditedSkill
from harness.uploads import Upload
from harness.webhook.models import Announcement, Webhook

__all__ = [
    "Announcement",
    "EditedSkill",
    "Habits",
    "Job",
    "Member",
    "Milestone",
    "Price",
    "Provider",
    "SignInAttempt",
    "Step",
    "Submission",
    "Token",
    "Upload",
    "Webhook",
    "Worker",
]


class Milestone(models.Model):
    """Something that happens once per install, such as adding the example."""

    name = models.CharField(max_length=80, primary_key=True)

    @classmethod
    def first_time(cls, name: str) -> bool:
        _, created = cls.objects.get_or_create(name=name)
        return created
