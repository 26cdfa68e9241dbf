import re

import django.db.models.deletion
from django.db import migrations, models

KINDS = ("evaluate", "optimize", "challenge", "design", "audit", "correct", "create")
# The name by which each step was stored, and the key that the code now asks for. A cycle's names were keys already.
KEYS = {
    r"Evaluate .*": "evaluate",
    r"Measure v(\d+)": r"baseline-\1",
    r"Round (\d+): start": r"round-\1-start",
    r"Round (\d+): form an idea": r"round-\1-idea",
    r"Round (\d+): test it": r"round-\1-test",
    r"Round (\d+): try .* cases \((\w+)\)": r"round-\1-try-\2",
    r"Count the challenge": "open-challenge",
    r"Compare on \w+": "compare",
    r"Give the verdict": "verdict",
    r"Write cases, batch (\d+)": r"write-\1",
    r"Save the cases": "save",
    r"Calibrate, pass (\d+)": r"calibrate-\1",
    r"Rework after pass (\d+), batch (\d+)": r"rework-\1-\2",
    r"Rework after pass (\d+), batch (\d+): save": r"rework-\1-\2-save",
    r"Record the baseline": "conclude",
    r"Score the probes": "score",
    r"Work out the figures": "conclude",
    r"Make the smallest edit": "edit",
    r"Draft the agent": "draft",
}


def key_of(name):
    for pattern, key in KEYS.items():
        match = re.fullmatch(pattern, name)
        if match:
            return match.expand(key)
    return name


def give_steps_keys(apps, schema_editor):
    steps = apps.get_model("harness", "Step").objects
    steps.update(key=models.F("name"))
    taken = set()
    # A version that was given its number midway has two steps. The later one is the one to go on with.
    ours = steps.filter(job__kind__in=KINDS).order_by("-pk")
    for pk, job, name in list(ours.values_list("pk", "job", "name")):
        key = key_of(name)
        if (job, key) not in taken:
            taken.add((job, key))
            steps.filter(pk=pk).update(key=key)


def link_jobs_to_agents(apps, schema_editor):
    jobs = apps.get_model("harness", "Job").objects
    for pk, name in list(apps.get_model("agents", "Agent").objects.values_list("pk", "name")):
        jobs.filter(agent_name=name).update(agent=pk)
    # PostgreSQL alters no table that has checks put off until the commit.
    schema_editor.connection.check_constraints(["harness_job", "harness_step"])


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
        ("harness", "0001_initial"),
    ]

    operations = [
        migrations.RemoveConstraint(model_name="job", name="one_cycle_at_a_time"),
        migrations.RemoveConstraint(model_name="step", name="one_step_per_name"),
        migrations.AddField(
            model_name="job",
            name="agent",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
            ),
        ),
        migrations.AddField(
            model_name="step",
            name="key",
            field=models.CharField(default="", max_length=120),
            preserve_default=False,
        ),
        migrations.RunPython(give_steps_keys, migrations.RunPython.noop),
        migrations.RunPython(link_jobs_to_agents, migrations.RunPython.noop),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("kind", "cycle"), ("state__in", ["queued", "running", "paused"])),
                fields=("agent", "kind"),
                name="one_cycle_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("job", "key"), name="one_step_per_key"),
        ),
    ]
