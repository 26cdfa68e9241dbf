from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('harness', '0002_step_keys_and_job_agents'),
    ]

    operations = [
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64, unique=True)),
                ('user', models.PositiveBigIntegerField()),
                ('page', models.CharField(blank=True, max_length=64)),
                ('location', models.TextField(blank=True)),
                ('expires_at', models.DateTimeField(db_index=True)),
            ],
        ),
    ]
