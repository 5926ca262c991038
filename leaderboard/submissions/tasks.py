"""Celery tasks. They are thin: the database says what there is to do."""

from typing import Any

from celery import signals

from leaderboard.celery import app
from leaderboard.submissions import jobs, validation
from leaderboard.submissions.worker import Worker

# Celery hands tasks no state, so the process's one worker lives here.
worker = Worker()


@app.task(name="sextant.validate")
def validate(submission_id: int) -> None:
    validation.validate(submission_id)


@app.task(name="sextant.evaluate")
def evaluate() -> None:
    worker.drain()


@app.task(name="sextant.publish")
def publish(job_id: int) -> None:
    jobs.publish(job_id)


@signals.worker_shutting_down.connect
def _give_work_back(**_: Any) -> None:
    worker.stopping.set()
