from django.db import migrations, models
from django.db.models import OuterRef, Subquery
from django.db.models.functions import Cast


def copy_from_replies(apps, schema_editor):
    reply = apps.get_model("agents", "Reply").objects.filter(pk=OuterRef("reply"))
    apps.get_model("agents", "Feedback").objects.update(
        version_number=Subquery(reply.values("version__number")),
        reply_day=Subquery(reply.values(day=Cast("created_at", models.DateField()))),
    )


class Migration(migrations.Migration):
    dependencies = [("agents", "0012_reply_users_and_orders")]

    operations = [
        migrations.AddField("feedback", "version_number", models.PositiveIntegerField(null=True)),
        migrations.AddField("feedback", "reply_day", models.DateField(null=True)),
        migrations.AddIndex(
            "feedback",
            models.Index(
                fields=["agent", "name", "reply_day", "version_number", "reply", "value"], name="feedback_by_day"
            ),
        ),
        migrations.RunPython(copy_from_replies, migrations.RunPython.noop),
    ]
