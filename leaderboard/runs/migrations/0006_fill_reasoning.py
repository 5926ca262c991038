import json

from django.apps.registry import Apps
from django.db import migrations


def fill_reasoning(apps: Apps, _schema_editor: object) -> None:
    models = apps.get_model("catalog", "LanguageModel").objects
    runs = apps.get_model("results", "Run").objects
    for model_id, record in runs.values_list("model", "record").iterator(chunk_size=50):
        settings = json.loads(record)["settings"]
        # An imported record may state a number that no column holds.
        tokens = max(0, min(int(settings.get("reasoning_tokens", 0)), 2**63 - 1))
        models.filter(pk=model_id).update(reasoning=settings.get("reasoning", "auto"), reasoning_tokens=tokens)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0003_reasoning"), ("results", "0005_imported_runs")]

    operations = [migrations.RunPython(fill_reasoning, migrations.RunPython.noop)]
