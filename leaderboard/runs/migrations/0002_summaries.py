import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """Makes room only. `refresh_summaries` fills it from the stored records when the site starts."""

    dependencies = [("benchmarks", "0003_scenario_grouped_by"), ("results", "0001_initial")]

    operations = [
        migrations.RenameField("run", "resamples", "draws"),
        migrations.RemoveField("run", "clusters"),
        migrations.AddField("run", "summary_version", models.PositiveIntegerField(default=0)),
        migrations.AddField("run", "findings", models.JSONField(default=dict)),
        migrations.AddField("prediction", "confidence", models.FloatField(blank=True, null=True)),
        migrations.AddField("prediction", "unparsed", models.BooleanField(default=False)),
        migrations.AddField("prediction", "refused", models.BooleanField(default=False)),
        migrations.AddIndex(
            "prediction",
            models.Index(
                condition=models.Q(("accuracy__gt", 0.5), ("perturbation", "")),
                fields=["instance", "run"],
                name="right_answers",
            ),
        ),
        migrations.CreateModel(
            name="ScenarioScore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("summary", models.JSONField()),
                ("resamples", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scenario_scores",
                        to="results.run",
                    ),
                ),
                (
                    "scenario",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="benchmarks.scenario"
                    ),
                ),
            ],
            options={"constraints": [models.UniqueConstraint(fields=("run", "scenario"), name="one_score_a_scenario")]},
        ),
    ]
