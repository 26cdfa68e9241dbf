from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('benchmarks', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='evaluation',
            name='reuses',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='series',
            name='checks_version',
            field=models.PositiveIntegerField(default=1),
        ),
    ]
