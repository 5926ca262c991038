"""Bring a site's database and static files up to date."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from leaderboard.benchmarks.shipped import activate_shipped_suites
from leaderboard.queue.moving import move_outdated_submissions
from leaderboard.runs.boards import open_active_boards
from leaderboard.runs.rewriting import refresh_summaries
from leaderboard.runs.secrecy import screen_imports
from leaderboard.runs.staging import discard_abandoned
from leaderboard.snapshots.withdrawals import screen_old_snapshots
from leaderboard.uploads.new_scoring import open_versions_for_new_scoring
from leaderboard.votes.importing import open_published_arena


def preparation_lock() -> FileLock:
    """Two commands that start together must not both migrate. The process that holds the lock can take it again."""
    return FileLock(settings.SEXTANT_HOME / "preparation.lock", is_singleton=True)


def needs_migration() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare_database() -> None:
    with preparation_lock():
        if needs_migration():
            call_command("migrate", verbosity=0, interactive=False)
            # An earlier release may have imported a run of a private board's questions.
            screen_imports()
        activate_shipped_suites()
        open_active_boards()
        open_versions_for_new_scoring()
        move_outdated_submissions()
        discard_abandoned()
        refresh_summaries()
        screen_old_snapshots()
        open_published_arena()


def collect_static() -> None:
    # Of Plotly's package data, only the bundle is served.
    unused = ["datasets", "templates", "widgetbundle.js", "*.map"]
    call_command("collectstatic", verbosity=0, interactive=False, ignore_patterns=unused)
