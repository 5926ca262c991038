from django.apps import AppConfig


class SubmissionsConfig(AppConfig):
    name = "leaderboard.submissions"
    # The queue holds the tables, and with them the label "submissions".
    label = "submitting"
