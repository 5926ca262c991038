from django.apps import AppConfig


class QueueConfig(AppConfig):
    name = "leaderboard.queue"
    # The label names the tables, their migrations and the admin's addresses, so it is part of every stored database.
    label = "submissions"
    verbose_name = "Submissions"
