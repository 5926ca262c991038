"""A board in a database of its own, which exists only in memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.apps import apps
from django.core.cache import caches
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.utils import ConnectionHandler

from evaluation.formats.record import RunRecord
from leaderboard.boards.rows import Row, Standings
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.runs.gate import OPERATOR
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record

_APPS = ("catalog", "benchmarks", "results")


@contextmanager
def scratch_board(records: Sequence[RunRecord]) -> Iterator[tuple[ViewedBoard, list[Row]]]:
    """With a row for each record, in their order. Meanwhile this thread cannot reach the site's database."""
    with _empty_database():
        runs = [store_record(one) for one in records]
        # A site would not rank a run with a limit. Here the others have the same one.
        Run.objects.update(unranked_reason="")
        viewed = ViewedBoard(runs[0].board, OPERATOR)
        # Not through the standings that the process holds, which go by the ids of the site's boards.
        viewed.standings = Standings(viewed.board)
        yield viewed, [viewed.standings.by_run[run.pk] for run in runs]


@contextmanager
def _empty_database() -> Iterator[None]:
    in_memory = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    site, scratch = connections[DEFAULT_DB_ALIAS], ConnectionHandler({DEFAULT_DB_ALIAS: in_memory})[DEFAULT_DB_ALIAS]
    connections[DEFAULT_DB_ALIAS] = scratch
    try:
        with scratch.schema_editor() as editor:
            for model in (model for app in _APPS for model in apps.get_app_config(app).get_models()):
                editor.create_model(model)
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = site
        # Django's own close() keeps a database that is in memory.
        if scratch.connection:
            scratch.connection.close()
        # It notes missing data by the ids of scenarios, which the next database uses again.
        caches["pages"].clear()
