from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_endpoint")]

    operations = [
        migrations.AddField(
            "languagemodel",
            "reasoning",
            models.CharField(max_length=10, default="auto", help_text="How hard it was asked to think."),
        ),
        migrations.AddField(
            "languagemodel",
            "reasoning_tokens",
            models.BigIntegerField(default=0, help_text="Its fixed room to think, or 0 if that could grow."),
        ),
    ]
