import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('agents', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='agent',
            name='deleted_at',
            field=models.DateTimeField(blank=True, editable=False, null=True),
        ),
        migrations.AddField(
            model_name='agent',
            name='deleted_name',
            field=models.CharField(blank=True, default='', editable=False, max_length=80),
        ),
        migrations.AddField(
            model_name='decision',
            name='agent_name',
            field=models.CharField(blank=True, default='', max_length=80),
        ),
        migrations.AddField(
            model_name='decision',
            name='version_number',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='proposal',
            name='merged',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='agents.version'),
        ),
        migrations.AddField(
            model_name='reply',
            name='sealed',
            field=models.BinaryField(null=True),
        ),
        migrations.AlterField(
            model_name='decision',
            name='agent',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='decisions', to='agents.agent'),
        ),
        migrations.AlterField(
            model_name='decision',
            name='version',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='agents.version'),
        ),
        migrations.AlterField(
            model_name='version',
            name='origin',
            field=models.CharField(choices=[('created', 'Created'), ('edited', 'Edited'), ('proposed', 'Proposed by a person'), ('rewrite', 'Rewritten by the optimizer'), ('examples', 'Examples found by the optimizer'), ('feedback', 'Made from a correction'), ('imported', 'Imported'), ('merged', 'Merged')], max_length=12),
        ),
    ]
