"""Keep a lease alive from a thread, while the worker waits for its evaluator."""

import logging
import threading
from typing import Self

from django.db import Error as DatabaseError
from django.db import connection

from leaderboard.submissions.leases import Lease

logger = logging.getLogger(__name__)
BEAT_SECONDS = 5.0


class Heartbeat:
    def __init__(self, lease: Lease) -> None:
        # The worker replaces it as it moves from row to row.
        self.lease = lease
        self._lost: Lease | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    @property
    def lost(self) -> bool:
        return self._lost is self.lease

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._stopped.wait(BEAT_SECONDS):
            lease = self.lease
            try:
                if not lease.renew():
                    self._lost = lease
            except DatabaseError as error:
                logger.warning("Could not renew a lease: %s", error)
            finally:
                connection.close()
