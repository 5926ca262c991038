"""Open a suite's boards, and lock one while its runs change."""

from django.db.models import F

from evaluation.running import SCORING_VERSION
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import active_suites
from leaderboard.runs.models import Board


def lock_board(board: Board) -> None:
    """The lock keeps two runs of one model from both being ranked. Taking it also makes cached pages stale."""
    Board.objects.filter(pk=board.pk).update(generation=F("generation") + 1)
    board.refresh_from_db()


def open_board(suite: SuiteVersion, protocol: str) -> Board:
    suite.spec.require_protocol(protocol)
    return Board.objects.get_or_create(suite=suite, protocol=protocol, defaults={"scoring_version": SCORING_VERSION})[0]


def open_boards(suite: SuiteVersion) -> list[Board]:
    return [open_board(suite, protocol) for protocol in suite.spec.protocols]


def open_active_boards() -> None:
    for suite in active_suites():
        open_boards(suite)
