import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0009_spans'),
        ('benchmarks', '0008_former_names'),
    ]

    operations = [
        migrations.CreateModel(
            name='SeenCases',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('splits', models.JSONField(default=dict)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seen_cases', to='agents.agent')),
            ],
        ),
    ]
