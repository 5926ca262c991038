from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("benchmarks", "0002_scenario_details")]

    operations = [migrations.AddField("scenario", "grouped_by", models.CharField(default="", max_length=100))]
