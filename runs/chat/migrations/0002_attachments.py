from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("chat", "0001_chat")]

    operations = [
        migrations.AddField(
            model_name="teamchat",
            name="attachments",
            field=models.BooleanField(default=False, help_text="Whether guests may attach files."),
        ),
    ]
