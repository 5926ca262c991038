from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "leaderboard.runs"
    # The label names the tables, their migrations and the admin's addresses, so it is part of every stored database.
    label = "results"
    verbose_name = "Runs"
