from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("results", "0002_summaries")]

    operations = [
        migrations.AddField("run", "is_hidden", models.BooleanField(default=False)),
        migrations.AddField("run", "notice", models.TextField(blank=True, default="")),
    ]
