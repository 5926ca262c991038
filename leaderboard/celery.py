"""The Celery application. Evaluations have a queue of their own, so that they never hold up short tasks."""

from typing import Any

from celery import Celery, signals

EVALUATION_QUEUE = "evaluation"
INTAKE_QUEUE = "intake"

app = Celery("sextant", include=["leaderboard.submissions.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


@signals.setup_logging.connect
def _keep_django_logging(**_: Any) -> None:
    """Having a receiver at all is what stops Celery from replacing the logging set-up."""
