import django.db.models.deletion
import django.db.models.functions.datetime
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("benchmarks", "0003_scenario_grouped_by"),
        ("results", "0004_fill_endpoints"),
        ("submissions", "0002_scoring_version"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="LogLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("text", models.TextField()),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model_name", models.CharField(db_index=True, max_length=200)),
                ("revision", models.CharField(blank=True, max_length=100)),
                (
                    "protocol",
                    models.CharField(
                        choices=[("likelihood", "Likelihood"), ("generated", "Generated")],
                        default="likelihood",
                        max_length=20,
                    ),
                ),
                ("dtype", models.CharField(blank=True, max_length=20)),
                ("chat", models.BooleanField(blank=True, null=True)),
                ("suite_name", models.CharField(max_length=100)),
                ("check_at", models.DateTimeField(db_index=True)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "watches",
                "ordering": ["model_name", "id"],
            },
        ),
        migrations.CreateModel(
            name="WorkerReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("device", models.CharField(max_length=10)),
                ("device_name", models.CharField(blank=True, max_length=200)),
                ("memory_bytes", models.FloatField()),
                ("cache_bytes", models.FloatField()),
                ("has_hub_token", models.BooleanField()),
                ("secret_id", models.CharField(max_length=16)),
                ("unable", models.JSONField(default=dict)),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "verbose_name": "worker",
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="earlier_run",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="results.run"
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="endpoint",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="job",
            name="failure",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unsuitable", "The model cannot be taken"),
                    ("model", "The model does not run"),
                    ("crash", "The evaluator crashed"),
                    ("endpoint", "The endpoint failed"),
                    ("worker", "Workers were lost"),
                    ("outage", "An outage"),
                    ("internal", "A fault of this site"),
                    ("cancelled", "Cancelled by its submitter"),
                    ("operator", "Cancelled by the operator"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="reasoning_tokens",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="job",
            name="sealed_key",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="job",
            name="served_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="stalled_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="warning",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="earlier_run",
            field=models.ForeignKey(
                blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="results.run"
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="endpoint",
            field=models.CharField(blank=True, max_length=300),
        ),
        migrations.AddField(
            model_name="submission",
            name="failure",
            field=models.CharField(
                blank=True,
                choices=[
                    ("unsuitable", "The model cannot be taken"),
                    ("model", "The model does not run"),
                    ("crash", "The evaluator crashed"),
                    ("endpoint", "The endpoint failed"),
                    ("worker", "Workers were lost"),
                    ("outage", "An outage"),
                    ("internal", "A fault of this site"),
                    ("cancelled", "Cancelled by its submitter"),
                    ("operator", "Cancelled by the operator"),
                ],
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="is_charged",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="is_owed_mail",
            field=models.BooleanField(db_index=True, default=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="reasoning_tokens",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="submission",
            name="sealed_key",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name="submission",
            name="wants_watch",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="workrow",
            name="score_so_far",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="hub_model",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="key",
            field=models.CharField(db_index=True, editable=False, max_length=64),
        ),
        migrations.AlterField(
            model_name="job",
            name="model_name",
            field=models.CharField(db_index=True, max_length=200),
        ),
        migrations.AlterField(
            model_name="submission",
            name="model_name",
            field=models.CharField(db_index=True, max_length=200),
        ),
        migrations.AlterField(
            model_name="submission",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="submissions",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.CheckConstraint(
                condition=models.Q(("status__in", ("queued", "running")), ("sealed_key", ""), _connector="OR"),
                name="ended_job_has_no_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(fields=("earlier_run", "suite"), name="one_backfill_a_run"),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.CheckConstraint(
                condition=models.Q(("state", "validating"), ("sealed_key", ""), _connector="OR"),
                name="validated_has_no_key",
            ),
        ),
        migrations.AddField(
            model_name="logline",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="log", to="submissions.job"
            ),
        ),
        migrations.AddField(
            model_name="watch",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="watches", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="watch",
            constraint=models.UniqueConstraint(
                fields=("user", "model_name", "suite_name", "protocol"), name="one_watch_a_board"
            ),
        ),
    ]
