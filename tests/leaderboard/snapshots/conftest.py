"""A small board with a snapshot."""

import pytest

from leaderboard.accounts.models import User
from leaderboard.runs.storage import store_record
from leaderboard.snapshots.services import create_snapshot
from tests.support.scripted import scripted_run


@pytest.fixture(scope="module")
def records():
    skills = {"b/best": 1, "c/middling": 0.8, "a/worst": 0.1, "d/late": 0.95}
    return [scripted_run(name, skill) for name, skill in skills.items()]


@pytest.fixture
def runs(site, records):
    return [store_record(record) for record in records[:3]]


@pytest.fixture
def board(runs):
    return runs[0].board


@pytest.fixture
def snapshot(board):
    return create_snapshot(board)[0]


@pytest.fixture
def staff(site):
    return User.objects.create_superuser("the-moderator")
