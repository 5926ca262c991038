from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("submissions", "0005_plain_field_names")]

    operations = [
        *(
            migrations.AddField(model, "reasoning", models.CharField(max_length=10, default="auto"))
            for model in ("job", "submission", "watch")
        ),
        migrations.AddField("watch", "reasoning_tokens", models.PositiveIntegerField(default=0)),
        migrations.AddField("submission", "is_protocol_automatic", models.BooleanField(default=False)),
        migrations.AddField("submission", "protocol_note", models.TextField(blank=True, default="")),
        migrations.AddField("workrow", "saved_turns", models.BinaryField(null=True)),
    ]
