from django.apps.registry import Apps
from django.db import migrations


def create_group(apps: Apps, _schema_editor: object) -> None:
    # Django creates permissions only after the last migration, so this one is made by hand.
    content_types = apps.get_model("contenttypes", "ContentType").objects
    permission, _ = apps.get_model("auth", "Permission").objects.get_or_create(
        content_type=content_types.get_or_create(app_label="moderation", model="action")[0],
        codename="moderate",
        defaults={"name": "Can flag, hide and restore runs, and read reports"},
    )
    group, _ = apps.get_model("auth", "Group").objects.get_or_create(name="Moderators")
    group.permissions.add(permission)


class Migration(migrations.Migration):
    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
        ("contenttypes", "0002_remove_content_type_name"),
        ("moderation", "0001_initial"),
    ]

    operations = [migrations.RunPython(create_group, migrations.RunPython.noop)]
