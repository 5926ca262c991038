import json

from django.apps.registry import Apps
from django.db import migrations


def fill_endpoints(apps: Apps, _schema_editor: object) -> None:
    runs = apps.get_model("results", "Run").objects.filter(model__source="api")
    for model_id, record in runs.values_list("model", "record").iterator(chunk_size=50):
        endpoint = json.loads(record)["settings"].get("endpoint") or ""
        apps.get_model("catalog", "LanguageModel").objects.filter(pk=model_id).update(endpoint=endpoint)


class Migration(migrations.Migration):
    dependencies = [("catalog", "0002_endpoint"), ("results", "0003_notices")]

    operations = [migrations.RunPython(fill_endpoints, migrations.RunPython.noop)]
