from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('benchmarks', '0002_reuse_across_series'),
    ]

    operations = [
        migrations.AddField(
            model_name='benchmark',
            name='deleted_at',
            field=models.DateTimeField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name='benchmark',
            name='deleted_name',
            field=models.CharField(blank=True, default='', editable=False, max_length=80),
        ),
    ]
