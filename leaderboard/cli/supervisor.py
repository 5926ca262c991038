"""Start child processes, restart any that dies, and stop them all on a signal."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self

from django.core.management.base import CommandError

from evaluation.adapters.options import parse_device
from leaderboard.cli.child_processes import UNFIT
from leaderboard.queue.hosting import lacks_sandbox
from leaderboard.submissions.sweeper import sweep_until

logger = logging.getLogger(__name__)
GRACE_SECONDS = 6
# A child that dies this often within a minute is not going to recover.
MAX_DEATHS_A_MINUTE = 5


class Child:
    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self.role = arguments[0]
        self._arguments, self._environment = arguments, environment
        self._deaths: list[float] = []
        self._start()

    def restart_if_dead(self) -> None:
        if (status := self.process.poll()) in (None, UNFIT):
            return
        self.signal_group(signal.SIGKILL)
        now = time.monotonic()
        self._deaths = [death for death in self._deaths if now - death < 60] + [now]
        if len(self._deaths) >= MAX_DEATHS_A_MINUTE:
            raise CommandError(f"The {self.role} process keeps stopping. Its messages are above.")
        logger.warning("The %s process ended with status %s. Starting it again.", self.role, status)
        self._start()

    def signal_group(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def _start(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "leaderboard.cli.child_processes", *self._arguments],
            env=os.environ | dict(self._environment),
            stdin=subprocess.DEVNULL,
            # Only Celery's banners go to standard output. The log goes to standard error.
            stdout=subprocess.DEVNULL,
            # Ctrl-C then reaches only the supervisor, which stops the children in good order.
            start_new_session=True,
        )


class Supervisor:
    """A context manager that runs the children. It also runs the sweeper, for as long as they live."""

    def __init__(self, children: Sequence[Sequence[str]], environment: Mapping[str, str] | None = None) -> None:
        self._commands, self._environment = children, environment or {}
        self._signalled = False
        self._stopping = threading.Event()
        self._jobs: list[threading.Thread] = []

    def __enter__(self) -> Self:
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            # Under nohup, a closed terminal is not a reason to stop.
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: setattr(self, "_signalled", True))
        self._children = [Child(arguments, self._environment) for arguments in self._commands]
        threading.Thread(target=sweep_until, args=(self._stopping,), daemon=True).start()
        return self

    def add(self, arguments: Sequence[str]) -> None:
        self._children.append(Child(arguments, self._environment))

    def in_background(self, job: Callable[[threading.Event], None]) -> None:
        """Run `job` in a thread. Its event is set when it is time to stop, and it then has a few seconds."""
        self._jobs.append(thread := threading.Thread(target=job, args=(self._stopping,), daemon=True))
        thread.start()

    def tend(self, seconds: float = 0.2) -> bool:
        """Wait a moment and look after the children. Gives False once it is time to stop."""
        time.sleep(seconds)
        for child in self._children:
            if not self._signalled:
                child.restart_if_dead()
        return not self._signalled

    @property
    def has_unfit_child(self) -> bool:
        return any(child.process.returncode == UNFIT for child in self._children)

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        for child in self._children:
            child.process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for child in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.signal_group(signal.SIGKILL)
            child.process.wait()
        for thread in self._jobs:
            thread.join(max(0, deadline - time.monotonic()))


def worker_children(device: str | None) -> list[list[str]]:
    return [["intake"], ["evaluation", parse_device(device) or ""], ["endpoints"]]


def warn_if_unsandboxed() -> None:
    if lacks_sandbox():
        logger.warning(
            "bubblewrap is missing or cannot run, so this worker takes only the Hub models that staff submit. "
            "Install it before you open the site to the public."
        )
