import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.http import Http404

from evaluation.data.files import written_whole
from evaluation.snapshots.archive_checks import verify
from evaluation.snapshots.diff import Release, caution, changes
from evaluation.snapshots.reading import SnapshotArchive
from leaderboard.boards.board_choice import find_board
from leaderboard.cli import snapshot_output
from leaderboard.cli.base import SextantCommand, positive_int
from leaderboard.cli.display import printable_line
from leaderboard.cli.preparation import prepare_database
from leaderboard.runs.models import Board, Protocol
from leaderboard.snapshots import restoring, services
from leaderboard.snapshots.contents import obstacle, releasable_boards
from leaderboard.snapshots.models import Snapshot
from leaderboard.snapshots.storage import archive_of
from leaderboard.votes import releases

# This is the exit status if an archive shows no tampering, but this release cannot repeat its scoring.
OTHER_SCORING = 3


class Command(SextantCommand):
    help = "Make, verify, compare, restore and withdraw snapshots: numbered, immutable releases of a board."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)

        create = actions.add_parser("create", help="release each public board that has changed, or one board")
        create.add_argument("--suite", help="only this suite's board")
        create.add_argument("--suite-version", type=positive_int, metavar="N", help="(default: the active one)")
        create.add_argument(
            "--protocol", choices=Protocol.values, help="(default for one board: likelihood, if it has runs)"
        )
        create.add_argument("--out", type=Path, metavar="PATH", help="also save a copy in this folder or .zip file")

        check = actions.add_parser("verify", help="recompute an archive's figures; needs no site or model")
        check.add_argument("file", type=Path)
        check.add_argument("--sha256", metavar="HASH", help="the archive's published checksum")
        check.add_argument("--rescore", action="store_true", help="also grade the raw outputs, with benchmark data")
        check.add_argument("--run-code", action="store_true", help="as --rescore, and run model-written programs")
        check.add_argument("--json", action="store_true", dest="as_json", help="print the findings as one object")

        diff = actions.add_parser("diff", help="show who joined, moved and left")
        for name in "old", "new":
            diff.add_argument(name, help="an archive, or the number of one of this site's snapshots")

        restore = actions.add_parser("restore", help="rebuild an archive's board on an empty site")
        restore.add_argument("file", type=Path)

        withdraw = actions.add_parser("withdraw", help="replace a snapshot with a notice, and make its successor")
        withdraw.add_argument("number", type=positive_int)
        withdraw.add_argument("--notice", required=True, metavar="TEXT", help="the reason, which is public")

    def handle(self, *, action: str, **options: Any) -> None:
        getattr(self, f"_{action}")(**options)

    def _create(
        self, suite: str | None, suite_version: int | None, protocol: str | None, out: Path | None, **_: Any
    ) -> None:
        is_one_file = bool(out and out.suffix.lower() == ".zip")
        for board in _choose_boards(suite, suite_version, protocol, just_one=is_one_file):
            releases.refit_board(board)
            latest = services.latest_of(board)
            if not suite and latest and latest.withdrawn_at and not services.has_changed(board):
                self._write(f"{latest} is withdrawn, and the board has not changed. --suite releases it again.")
                continue
            snapshot, is_new = services.create_snapshot(board)
            self._write(snapshot_output.release_line(snapshot, is_new))
            if out:
                self._write(f"Saved {_save(snapshot, out if is_one_file else out / snapshot.file_name)}")

    def _verify(self, file: Path, sha256: str | None, rescore: bool, run_code: bool, as_json: bool, **_: Any) -> None:
        with SnapshotArchive(file) as archive, file.open("rb") as stream:
            checksum = hashlib.file_digest(stream, "sha256").hexdigest()
            verification = verify(archive, rescore=rescore, run_code=run_code)
        if sha256 is not None and sha256.strip().lower() != checksum:
            verification.changed.insert(0, f"The archive's SHA-256 is {checksum}, and should be {sha256}.")
        if as_json:
            findings = {"verified": verification.is_verified, "sha256": checksum, **asdict(verification)}
            self.stdout.write(json.dumps(findings))
        else:
            self._write(*snapshot_output.verification_lines(verification, checksum))
        if not verification.is_verified:
            raise SystemExit(1 if verification.changed else OTHER_SCORING)

    def _diff(self, old: str, new: str, **_: Any) -> None:
        before, after = _release(old), _release(new)
        self._write(*filter(None, [caution(before.manifest, after.manifest)]))
        self._write(*snapshot_output.change_lines(changes(before, after)))

    def _restore(self, file: Path, **_: Any) -> None:
        with SnapshotArchive(file) as archive:
            verification = restoring.require_restorable(archive)
            prepare_database()
            if archive.is_of_an_arena:
                arena = releases.restore_alone(archive.about_arena, archive.arena)
                self._write(f"Restored the arena {arena.name}, with {verification.votes:,} votes.")
                return
            board = restoring.restore(archive)
        self._write(f"Restored {board}, with {board.runs.count()} runs. `sextant up` serves it.")
        if verification.drifted:
            self._write("Its older scores could not be verified. `sextant rescore --board` recomputes them.")
        if not obstacle(board.suite):
            self._write(snapshot_output.release_line(*services.create_snapshot(board)))

    def _withdraw(self, number: int, notice: str, **_: Any) -> None:
        snapshot = _numbered(number)
        services.withdraw(snapshot, notice)
        self._write(services.withdrawal_message(snapshot))

    def _write(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(printable_line(line))


def _release(name: str) -> Release:
    if name.isdecimal() and not Path(name).exists():
        return _numbered(int(name)).release
    with SnapshotArchive(name) as archive:
        return Release.read(archive)


def _choose_boards(suite: str | None, version: int | None, protocol: str | None, *, just_one: bool) -> list[Board]:
    prepare_database()
    if suite or version or just_one:
        boards = list(Board.objects.select_related("suite"))
        try:
            board = find_board(boards, suite or settings.SEXTANT_FRONT_SUITE, str(version or ""), protocol)
        except Http404 as error:
            raise CommandError(error) from error
        # A lab that evaluates only API models has all its runs under the generated protocol.
        with_runs = [] if protocol else [other for other in releasable_boards() if other.suite == board.suite]
        return with_runs if len(with_runs) == 1 else [board]
    if not (boards := [board for board in releasable_boards() if protocol in (None, board.protocol)]):
        raise CommandError("No public board has a complete run yet. `sextant up` loads the shipped runs.")
    return boards


def _numbered(number: int) -> Snapshot:
    prepare_database()
    if not (snapshot := Snapshot.objects.filter(pk=number).first()):
        raise CommandError(f"This site has no snapshot {number}.")
    return snapshot


def _save(snapshot: Snapshot, file: Path) -> Path:
    try:
        with written_whole(file) as stream:
            stream.writelines(archive_of(snapshot))
        return file
    except OSError as error:
        raise CommandError(f"Cannot write {file} ({error.strerror}). The snapshot is on the site.") from error
