from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("catalog", "0001_initial")]

    operations = [migrations.AddField("languagemodel", "endpoint", models.TextField(blank=True, default=""))]
