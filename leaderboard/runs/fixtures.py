"""The runs that ship with Sextant."""

import hashlib

from django.conf import settings

from evaluation.formats.record import HEADER_FILE, RunRecord
from leaderboard.benchmarks.shipped import is_taken_by_own_board
from leaderboard.runs.models import LoadedFixture
from leaderboard.runs.storage import store_record


def load_fixtures() -> int:
    """Store the shipped records that this site has not seen before, and count them."""
    loaded = set(LoadedFixture.objects.values_list("sha256", flat=True))
    count = 0
    for file in sorted(settings.SEXTANT_FIXTURES.rglob(HEADER_FILE)):
        if (sha256 := hashlib.sha256(file.read_bytes()).hexdigest()) not in loaded:
            record = RunRecord.load(file.parent)
            if not is_taken_by_own_board(record.header.suite.name):
                store_record(record)
                count += 1
            LoadedFixture.objects.get_or_create(sha256=sha256)
    return count
