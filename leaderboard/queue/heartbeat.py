"""Threads that keep saying a worker is alive, while it waits for its evaluator."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from leaderboard.queue.leases import Lease
from leaderboard.queue.models import Phase

logger = logging.getLogger(__name__)
BEATS_A_LEASE = 9


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.wait(settings.SEXTANT_LEASE_SECONDS / BEATS_A_LEASE):
            try:
                beat()
            except DatabaseError as error:
                logger.warning("A heartbeat failed: %s", error)
                connection.close()
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


class HeldLease:
    """The lease that a worker holds. The worker replaces it as it moves from row to row."""

    def __init__(self, lease: Lease) -> None:
        self._lost: Lease | None = None
        self.take(lease)

    def take(self, lease: Lease) -> None:
        self.lease, self._since = lease, time.monotonic()

    @property
    def is_overdue(self) -> bool:
        """An evaluator has a time limit of its own. An endpoint could drag each reply out, so its shards have one."""
        is_late = time.monotonic() - self._since > settings.SEXTANT_EVALUATOR_TIMEOUT
        return is_late and self.lease.phase is Phase.ASKING and self.lease.job.needs().is_remote

    @property
    def is_lost(self) -> bool:
        return self._lost is self.lease

    def renew(self) -> None:
        lease = self.lease
        if not lease.renew():
            self._lost = lease
