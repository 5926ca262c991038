"""Bring a whole board to this release's scoring."""

import pickle
import tempfile

from django.db import transaction

from evaluation import rescore
from evaluation.errors import RecordError
from evaluation.running import SCORING_VERSION
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Board, Run
from leaderboard.runs.rewriting import Rewrite
from leaderboard.runs.storage import record_of


def rescore_board(board: Board) -> int:
    """Rescore every run, and count those that changed. The board switches at once, or not at all.

    An imported run stays as it came. It is never ranked, and must not hold up those that are.
    """
    own = board.runs.filter(imported_from="")
    run_ids = list(own.order_by("id").values_list("id", flat=True))
    changed = 0
    # Scoring can take minutes, so it is done first, with the board unlocked and the changes on disk.
    with tempfile.TemporaryFile() as file:
        for run_id in run_ids:
            before = record_of(run := Run.objects.get(pk=run_id))
            try:
                after = rescore(before)
            except RecordError as error:
                raise RecordError(f"Cannot rescore {run}. {error}") from error
            pickle.dump(Rewrite.of(run, after), file)
            changed += after.header != before.header
        file.seek(0)
        with transaction.atomic():
            lock_board(board)
            if own.count() != len(run_ids):
                raise RecordError(f"A run joined {board} in the meantime, so nothing was changed. Try again.")
            board.scoring_version = SCORING_VERSION
            board.save(update_fields=["scoring_version"])
            for _ in run_ids:
                pickle.load(file).apply(board)
    return changed
