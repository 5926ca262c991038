"""The part of `sextant snapshot` that needs the site's database."""

from pathlib import Path

from django.conf import settings
from django.core.management.base import CommandError
from django.http import Http404

from evaluation.data.files import written_whole
from leaderboard.boards.standings import find_board
from leaderboard.cli.preparation import prepare_database
from leaderboard.runs.models import Board
from leaderboard.snapshots.contents import releasable_boards
from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.storage import archive_of


def choose_boards(suite: str | None, version: int | None, protocol: str | None, *, just_one: bool) -> list[Board]:
    prepare_database()
    if suite or version or just_one:
        boards = list(Board.objects.select_related("suite"))
        try:
            return [find_board(boards, suite or settings.SEXTANT_FRONT_SUITE, str(version or ""), protocol)]
        except Http404 as error:
            raise CommandError(error) from error
    if not (boards := [board for board in releasable_boards() if protocol in (None, board.protocol)]):
        raise CommandError("No public board has a complete run yet. `sextant up` loads the shipped runs.")
    return boards


def numbered(number: int) -> Snapshot:
    prepare_database()
    if not (snapshot := Snapshot.objects.filter(pk=number).first()):
        raise CommandError(f"This site has no snapshot {number}.")
    return snapshot


def save(snapshot: Snapshot, file: Path) -> Path:
    try:
        with written_whole(file) as stream:
            stream.writelines(archive_of(snapshot))
        return file
    except OSError as error:
        raise CommandError(f"Cannot write {file} ({error.strerror}). The snapshot is on the site.") from error
