"""Rebuild a board from an archive."""

from django.db import transaction

from evaluation import scenarios, suites
from evaluation.running import SCORING_VERSION
from evaluation.snapshots.archive_checks import verify
from evaluation.snapshots.layout import SnapshotError
from evaluation.snapshots.media_files import store_files
from evaluation.snapshots.reading import SnapshotArchive
from evaluation.snapshots.verification import Verification
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.benchmarks.services import activate, active_suites, register_suite
from leaderboard.runs.models import Board
from leaderboard.runs.rounds import seed_hash_of
from leaderboard.runs.storage import new_runs
from leaderboard.votes.releases import restore_to_board


def require_restorable(archive: SnapshotArchive) -> Verification:
    if not archive.is_of_an_arena and (version := archive.manifest.scoring_version) > SCORING_VERSION:
        raise SnapshotError(f"It has scoring version {version}, and this Sextant has {SCORING_VERSION}. Upgrade it.")
    if (verification := verify(archive)).changed:
        raise SnapshotError(
            f"It has been changed, as `sextant snapshot verify` shows in full. {verification.changed[0]}"
        )
    return verification


def restore(archive: SnapshotArchive) -> Board:
    """Its runs appear all at once or not at all, and it is harmless to repeat. The board must have no other runs."""
    manifest = archive.manifest
    store_files(manifest, archive.content)
    version = register_suite(archive.suite, manifest.suite_hash, seed_sha256=seed_hash_of(archive.suite))
    for entry in archive.suite.scenarios:
        if not scenarios.installed(entry) and (credit := manifest.scenarios.get(entry.name)):
            version.scenarios.filter(name=entry.name).update(**credit.model_dump())
    with new_runs() as batch:
        for model_id in manifest.runs:
            batch.add(archive.record(model_id))
        with transaction.atomic():
            runs = batch.publish()
            board = runs[0].board
            if others := board.runs.exclude(pk__in=[run.pk for run in runs]).count():
                raise SnapshotError(
                    f"{board} has runs that the snapshot lacks ({others}), so nothing was changed. "
                    "Restore on an empty site, such as a new SEXTANT_HOME."
                )
            for run, notice in zip(runs, manifest.runs.values(), strict=True):
                board.runs.filter(pk=run.pk, notice="").update(notice=notice)
            if manifest.votes:
                restore_to_board(board, archive.arena)
            version.refresh_from_db()
            if version.status == SuiteVersion.Status.DRAFT:
                _open_or_freeze(version)
    return Board.objects.get(pk=board.pk)


def _open_or_freeze(version: SuiteVersion) -> None:
    # A round's snapshot gives away its questions, so it stays closed.
    takes_runs = not version.seed_sha256 and suites.can_run(version.spec, version.content_hash)
    if takes_runs and not active_suites().filter(name=version.name).exists():
        activate(version)
    else:
        SuiteVersion.objects.filter(pk=version.pk).update(status=SuiteVersion.Status.FROZEN)
