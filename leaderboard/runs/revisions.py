"""Notice when a model's new revision is worse than the one before it."""

import numpy as np
from django.utils.text import get_text_list

from evaluation.statistics.ranks import Difference
from leaderboard.boards.ranking import weighted_contest
from leaderboard.boards.rows import Figures
from leaderboard.runs.gate import ranked_runs
from leaderboard.runs.models import Run
from leaderboard.web.templatetags.figures import with_interval


def significant_drop(run: Run) -> str:
    """One sentence, or "" if nothing is clearly worse. The tests are those of Compare, on these two runs alone."""
    if not ranked_runs().filter(pk=run.pk).exists() or not (earlier := _previous_revision(run)):
        return ""
    dimensions = run.board.suite.spec.dimensions
    pair = [Figures(one.headline, bytes(one.draws), list(dimensions)) for one in (earlier, run)]
    weights = np.array([one.weight for one in dimensions.values()])
    overall = weighted_contest(pair, [one.headline["overall"]["value"] for one in pair], weights).difference(0, 1)
    worse = [
        name
        for name, alone in zip(dimensions, np.eye(len(dimensions)), strict=True)
        if _is_clear_lead(
            weighted_contest(pair, [one.scores @ alone for one in pair], alone).difference(0, 1, len(dimensions))
        )
    ]
    parts = [f"overall by {with_interval(overall.estimate)}"] if _is_clear_lead(overall) else []
    parts += [f"in {get_text_list(list(worse), 'and')}"] if worse else []
    return f"Worse than revision {earlier.model.short_revision}: {', and '.join(parts)}." if parts else ""


def _previous_revision(run: Run) -> Run | None:
    alike = {f"model__{name}": getattr(run.model, name) for name in ("name", "dtype", "chat", "endpoint")}
    earlier = ranked_runs().filter(board=run.board, finished_at__lt=run.finished_at, **alike)
    others = earlier.exclude(model__revision=run.model.revision)
    return others.select_related("model").defer("record", "findings").order_by("finished_at", "id").last()


def _is_clear_lead(difference: Difference) -> bool:
    return difference.strength == "clear" and difference.estimate.value > 0
