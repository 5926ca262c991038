"""How far scores depend on the prompt: a study for each kind of prompt copy."""

from collections.abc import Iterable

from leaderboard.boards.cells import Palette
from leaderboard.boards.prompt_studies import attacks, methods, wordings
from leaderboard.boards.prompt_studies.study import Study
from leaderboard.boards.scenario_scores import Found
from leaderboard.boards.viewed_board import ViewedBoard
from leaderboard.web.charts import Chart

_EXHIBITS = {"wording": wordings.exhibits, "attack": attacks.exhibits, "method": methods.exhibits}


def exhibits(
    viewed: ViewedBoard, kinds: Iterable[str], found: Found, palette: Palette, scenario: str = ""
) -> list[Chart]:
    """On one scenario, or by default on the mean over those that have such copies."""
    studies = (Study(viewed, kind, scenario, found, palette) for kind in kinds if kind in _EXHIBITS)
    return [one for study in studies if study.names for one in _EXHIBITS[study.kind](study) if one.table.lines]
