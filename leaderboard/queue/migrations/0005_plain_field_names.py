"""Three fields get plainer names. Their columns keep the old ones, so the database is not touched."""

from django.db import migrations, models

ACTIVE = models.Q(status__in=("queued", "running"))
NO_KEY = models.Q(encrypted_key="")
FIELDS: list[tuple[str, str, str, models.Field]] = [
    ("job", "sealed_key", "encrypted_key", models.TextField(blank=True, editable=False, db_column="sealed_key")),
    ("submission", "sealed_key", "encrypted_key", models.TextField(blank=True, editable=False, db_column="sealed_key")),
    ("job", "key", "request_hash", models.CharField(max_length=64, editable=False, db_index=True, db_column="key")),
    ("job", "hub_model", "listing", models.JSONField(null=True, blank=True, db_column="hub_model")),
]
CONSTRAINTS = [
    ("job", models.UniqueConstraint(fields=["request_hash"], condition=ACTIVE, name="one_active_job")),
    ("job", models.CheckConstraint(condition=ACTIVE | NO_KEY, name="ended_job_has_no_key")),
    (
        "submission",
        models.CheckConstraint(condition=models.Q(state="validating") | NO_KEY, name="validated_has_no_key"),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("submissions", "0004_worker_trouble")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                *(migrations.RemoveConstraint(model, constraint.name) for model, constraint in CONSTRAINTS),
                *(migrations.RenameField(model, old, new) for model, old, new, _ in FIELDS),
                *(migrations.AlterField(model, new, field) for model, _, new, field in FIELDS),
                *(migrations.AddConstraint(model, constraint) for model, constraint in CONSTRAINTS),
            ]
        )
    ]
