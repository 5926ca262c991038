"""A round: a generated suite under a secret seed, so that nobody can have trained on its instances."""

import hashlib
import re
import secrets

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from evaluation import suites
from evaluation.errors import SuiteError, unknown_name
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, register_suite
from leaderboard.runs.boards import lock_board, open_boards
from leaderboard.runs.gate import OPERATOR, active_suite
from leaderboard.runs.models import Board

# With this many bits, nobody can find the seed from its published hash.
SEED_BITS = 128


def rounds() -> QuerySet[SuiteVersion]:
    """The latest version of each. A round has several if it was open during an upgrade that changed the marks."""
    later = SuiteVersion.objects.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    return SuiteVersion.objects.filter(~Exists(later)).exclude(seed_sha256="").order_by("id")


def seed_hash_of(suite: suites.Suite) -> str:
    """It is empty for a suite that is no round. Only a round has both such a name and such a long seed."""
    is_round = re.search(r"-round-\d+$", suite.name) and suite.seed.bit_length() > SEED_BITS // 2
    return hashlib.sha256(str(suite.seed).encode()).hexdigest() if is_round else ""


@transaction.atomic
def open_round(name: str) -> SuiteVersion:
    base = active_suite(name, OPERATOR)
    if base.seed_sha256:
        raise SuiteError(f"{name} is a round itself. Name the suite that it was made from.")
    if suites.sources(base.spec) or any(entry.embedded for entry in base.spec.scenarios):
        raise SuiteError(f"{name} has fixed questions, which no seed can hide. A round needs a generated suite.")
    seed, number = secrets.randbits(SEED_BITS), 1
    while SuiteVersion.objects.filter(name=f"{name}-round-{number}").exists():
        number += 1
    naming = {"name": f"{name}-round-{number}", "title": f"{base.spec.title}, round {number}"}
    # A revision leaves out questions that only the old seed gave.
    suite = (suites.get(name) if base.spec.revises else base.spec).model_copy(
        update=naming | {"version": 1, "seed": seed}
    )
    secrecy = {"is_private": base.is_private, "is_sealed": True, "seed_sha256": seed_hash_of(suite)}
    version = register_suite(suite, suites.content_hash(suite), **secrecy)
    activate(version)
    open_boards(version)
    return version


@transaction.atomic
def close_round(name: str) -> SuiteVersion:
    """Publish its seed and instances. From then on it takes no submissions, since a model could have seen them."""
    known = {version.name: version for version in rounds()}
    if name not in known:
        raise unknown_name("round", name, known) if known else SuiteError("No round has been opened.")
    SuiteVersion.objects.filter(name=name).update(is_sealed=False, status=SuiteVersion.Status.FROZEN)
    for board in Board.objects.filter(suite__name=name).order_by("pk"):
        lock_board(board)
    return rounds().get(name=name)
