"""The long-running processes. The supervisor runs this module once for each, with its role as the argument."""

import logging
import sys
import warnings

import django

from evaluation.errors import EvaluationError
from leaderboard.processes import end_with_parent

# A child exits with this status when restarting it would not help.
UNFIT = 78
_INTAKE_THREADS = 4


def serve_web(host: str, port: str) -> None:
    from leaderboard.web.server import serve

    serve(host, int(port))


def run_intake() -> None:
    django.setup()
    from leaderboard.celery import INTAKE_QUEUE

    _consume(INTAKE_QUEUE, pool="threads", concurrency=_INTAKE_THREADS)


def run_evaluation(device: str = "") -> None:
    django.setup()
    from leaderboard.celery import EVALUATION_QUEUE
    from leaderboard.queue.worker import Worker
    from leaderboard.submissions import tasks

    tasks.worker = Worker(device or None, EVALUATION_QUEUE)
    try:
        tasks.worker.readiness.check_device()
    except EvaluationError as error:
        logging.getLogger("leaderboard").error("This worker takes no work. %s", error)
        sys.exit(UNFIT)
    with tasks.worker.present():
        _consume(EVALUATION_QUEUE, pool="solo", concurrency=1)


def run_endpoints() -> None:
    django.setup()
    from leaderboard.celery import ENDPOINT_QUEUE
    from leaderboard.queue.worker import Worker
    from leaderboard.submissions import tasks

    tasks.worker = Worker(queue=ENDPOINT_QUEUE)
    with tasks.worker.present():
        _consume(ENDPOINT_QUEUE, pool="threads", concurrency=tasks.worker.report.slots)


def _consume(queue: str, pool: str, concurrency: int) -> None:
    from celery.exceptions import SecurityWarning

    from leaderboard.celery import app

    # Its advice on running as root names an option that Sextant does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    options = [f"--queues={queue}", f"--pool={pool}", f"--concurrency={concurrency}", f"--hostname={queue}@%h"]
    app.worker_main(["--quiet", "worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])


ROLES = {"web": serve_web, "intake": run_intake, "evaluation": run_evaluation, "endpoints": run_endpoints}

if __name__ == "__main__":
    end_with_parent()
    role, *arguments = sys.argv[1:]
    ROLES[role](*arguments)  # type: ignore[operator]
