"""When a snapshot is made, and what goes into it."""

import os
import threading
import tracemalloc
from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from evaluation.running.aggregation import scored_fields
from evaluation.snapshots.layout import SnapshotError
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.moderation.services import moderate
from leaderboard.runs.models import Run
from leaderboard.runs.storage import store_record
from leaderboard.snapshots import services, storage
from leaderboard.snapshots.models import Piece, Snapshot
from leaderboard.snapshots.schedule import release_due
from leaderboard.snapshots.services import create_snapshot
from tests.support.archives import verified
from tests.support.scripted import SMALL_SUITE, scripted_run
from tests.support.snapshots import content_of, models_in


def test_unchanged_results_make_no_new_snapshot_and_a_run_is_stored_once(snapshot, board, records):
    assert create_snapshot(board) == (snapshot, False)
    store_record(records[3])
    later, is_new = create_snapshot(board)
    assert (is_new, later.pk) == (True, snapshot.pk + 1)
    assert len(set(snapshot.pieces) & set(later.pieces)) > 2 * snapshot.run_count
    assert Piece.objects.count() == len({*snapshot.pieces, *later.pieces})


def test_hidden_imported_and_partial_runs_stay_out(runs, board, staff):
    moderate(staff, runs[0], "hide", "A reason.")
    Run.objects.filter(pk=runs[1].pk).update(imported_from="Sextant")
    store_record(scripted_run("e/partial", limit=2))
    assert models_in(create_snapshot(board)[0]) == ["a/worst"]


def test_the_schedule_releases_a_board_first_at_once_and_then_when_it_is_due_and_has_changed(board, records):
    def count_after(hours):
        Snapshot.objects.update(created_at=timezone.now() - timedelta(hours=hours))
        release_due(threading.Event())
        return Snapshot.objects.count()

    assert [count_after(0), count_after(25)] == [1, 1]
    store_record(records[3])
    assert [count_after(23), count_after(25)] == [1, 2]


def test_a_build_that_is_cut_short_shows_nothing_and_the_next_one_finishes(board, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Snapshot.runs.related_manager_cls, "add", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            create_snapshot(board)
    left = Piece.objects.count()
    assert not Snapshot.objects.exists()
    assert verified(content_of(create_snapshot(board)[0])).is_verified
    assert Piece.objects.count() == left


def test_what_happens_during_a_build_is_noticed(runs, board, staff, records, monkeypatch):
    def build_while(event):
        def store_pieces(*arguments):
            monkeypatch.undo()
            event()
            return services.store_pieces(*arguments)

        monkeypatch.setattr(services, "store_pieces", store_pieces)
        return create_snapshot(board)

    with pytest.raises(SnapshotError, match="changed while"):
        build_while(lambda: moderate(staff, runs[0], "hide", "A reason."))
    assert build_while(lambda: create_snapshot(board)) == (Snapshot.objects.get(), False)
    store_record(records[3])
    with pytest.raises(SnapshotError, match="private"):
        build_while(lambda: SuiteVersion.objects.update(is_private=True))


@pytest.mark.slow
def test_memory_does_not_grow_with_the_archive(site, records, rf):
    def add_run(number):
        # Outputs that do not compress: about 1 MB a run.
        def padded(prediction):
            return prediction.model_copy(
                update={"turns": (prediction.turns[0].model_copy(update={"output": os.urandom(5000).hex()}),)}
            )

        predictions, header = list(map(padded, records[0].predictions)), records[0].header
        model = header.model.model_copy(update={"name": f"large/{number}"})
        header = header.model_copy(update={"model": model, **scored_fields(SMALL_SUITE, predictions)})
        return store_record(replace(records[0], header=header, predictions=predictions)).board

    def size_and_peak(board):
        tracemalloc.start()
        try:
            response = storage.archive_response(rf.get("/"), create_snapshot(board)[0])
            return sum(map(len, response.streaming_content)), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # The first one also imports pyarrow.
    create_snapshot(add_run(0))
    small, small_peak = size_and_peak(add_run(1))
    large, large_peak = size_and_peak([add_run(number) for number in range(2, 8)][-1])
    assert large > 3.5 * small
    assert large_peak - small_peak < (large - small) / 4
