"""The runs that ship with Sextant."""

import hashlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.db import connection

from evaluation import scenarios
from evaluation.errors import RecordError
from evaluation.formats.record import HEADER_FILE, RunRecord
from leaderboard.benchmarks.shipped import is_taken_by_own_board
from leaderboard.processes import end_with_parent
from leaderboard.runs.models import LoadedFixture
from leaderboard.runs.storage import PreparedRecord, store_record

# One process writes them all, and more readers than this would wait for it.
_MOST_READERS = 4


@contextmanager
def unseen_fixtures() -> Iterator[Iterable[tuple[str, PreparedRecord]]]:
    """The shipped records that this site has not seen, each with the SHA-256 of its header's file.

    Other processes start reading them at once, so that the database can be migrated meanwhile.
    """
    files = {_sha256(file): file for file in sorted(settings.SEXTANT_FIXTURES.rglob(HEADER_FILE))}
    if LoadedFixture._meta.db_table in connection.introspection.table_names():
        seen = set(LoadedFixture.objects.values_list("sha256", flat=True))
        files = {sha256: file for sha256, file in files.items() if sha256 not in seen}
    readers = min(len(files), os.cpu_count() or 1, _MOST_READERS)
    # Forking is safe only on Linux.
    if readers < 2 or sys.platform != "linux":
        yield zip(files, map(_read, files.values()), strict=True)
        return
    pool = ProcessPoolExecutor(readers, multiprocessing.get_context("fork"), initializer=_become_reader)
    try:
        yield zip(files, pool.map(_read, files.values()), strict=True)
    except BrokenProcessPool as error:
        cause = "A process that was reading the shipped runs was killed, perhaps for lack of memory."
        raise RecordError(f"{cause} Start again to load the rest.") from error
    finally:
        # A Ctrl-C in these few seconds would leave the readers waiting for ever.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        pool.shutdown(cancel_futures=True)
        signal.signal(signal.SIGINT, handler)


def load_fixtures(unseen: Iterable[tuple[str, PreparedRecord]]) -> int:
    """Store the records, and count them."""
    count = 0
    for sha256, prepared in unseen:
        if not is_taken_by_own_board(prepared.header.suite.name):
            store_record(prepared)
            count += 1
        LoadedFixture.objects.get_or_create(sha256=sha256)
    return count


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _become_reader() -> None:
    end_with_parent()
    # Ctrl-C is left to the parent, which stops the readers in good order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The one writer is the slowest part, so it comes first where cores are few.
    os.nice(5)


def _read(file: Path) -> PreparedRecord:
    record = RunRecord.load(file)
    entries = record.header.suite.scenarios
    return PreparedRecord.of(record, {entry.name: scenarios.described(entry).category for entry in entries})
