from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("moderation", "0002_moderators")]

    # The table is given its present name first, so that renaming the model leaves it alone.
    operations = [
        migrations.AlterModelTable("Report", "moderation_report"),
        migrations.RenameModel("Report", "Complaint"),
    ]
