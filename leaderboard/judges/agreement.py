"""Keep what `sextant judge check` measured, for the boards of that judge."""

from django.db import transaction

from evaluation.analysis.judge_check import Agreement, JudgeCheck
from evaluation.formats.suite import Judge
from leaderboard.judges.models import KnownJudge, hash_of
from leaderboard.runs.boards import lock_board
from leaderboard.runs.models import Board


@transaction.atomic
def store_check(check: JudgeCheck) -> None:
    """A set of labels keeps its figures if it was not checked this time, or only on fewer items."""
    known, _ = KnownJudge.objects.select_for_update().get_or_create(pk=hash_of(check.judge))
    known.agreements |= {
        name: agreement.model_dump(mode="json")
        for name, agreement in check.sets.items()
        if agreement.items >= known.agreements.get(name, {}).get("items", 0)
    }
    known.save()
    for board in Board.objects.filter(suite__definition__judge__model=check.judge.model):
        lock_board(board)


def agreements_of(judge: Judge) -> dict[str, Agreement]:
    stored = KnownJudge.objects.filter(pk=hash_of(judge)).values_list("agreements", flat=True).first() or {}
    return {name: Agreement.model_validate(stored[name]) for name in sorted(stored)}
