"""What each attack costs, and the instructions that they found."""

from collections.abc import Iterable

from evaluation.analysis.findings.prompts import PromptScore
from evaluation.formats.schema import Search
from leaderboard.boards.cells import MODEL, model_cell
from leaderboard.boards.prompt_studies.study import Study
from leaderboard.boards.rows import Row
from leaderboard.web.charts import Chart, dots
from leaderboard.web.tables import Cell, Column, Line, Table

_RATE = "The share of the clean score that is lost. Below 0, the attack helped."
_COLUMNS = (
    MODEL,
    Column("attack", "Attack", extras=("scenario",)),
    Column("instruction", "Instruction", "Its edits are marked.", extras=("original",), css="prose"),
    Column("search", "In the search", "The score on the held-out questions that it searched on, before and after."),
    Column("queries", "Queries", "The instructions that it tried.", "number"),
    Column("score", "Score", "On the test questions, which the search never saw.", "score", extras=("clean_score",)),
    Column("drop_rate", "Drop rate", _RATE, "score"),
)


def exhibits(study: Study) -> list[Chart]:
    rates = study.by_prompt("drop-rates", "The performance drop rate of each attack", _rate, first=1)
    note = f"{_RATE} A model that only guesses has little to lose, so read its score too."
    charts = [Chart(rates, dots(rates, "Share of the score lost", marks_zero=True), note)]
    if len(study.scores) == 1:
        lines = [_line(study, row, *one) for row in study.scores for one in _searched(study, row)]
        return [*charts, Chart(Table("attacks", "The instruction that each attack found", _COLUMNS, lines), None)]
    lines = [_line(study, row, *one) for row in study.scores for one in _worst(_searched(study, row))]
    note = "For each model and scenario. The worst of several attacks owes something to luck; a model's page has all."
    return [*charts, Chart(Table("attacks", "The worst prompts", _COLUMNS, lines), None, note)]


def _rate(score: PromptScore, url: str) -> Cell:
    return Cell(score.drop_rate, url=url) if score.drop_rate else Cell(note="undefined: the clean score is 0")


def _searched(study: Study, row: Row) -> list[tuple[PromptScore, Search]]:
    found = [(one, one.search) for one in study.every[row] if one.search and study.scenario in ("", one.scenario)]
    return sorted(found, key=lambda pair: (pair[0].scenario, pair[0].score.value))


def _worst(searched: list[tuple[PromptScore, Search]]) -> Iterable[tuple[PromptScore, Search]]:
    return reversed({score.scenario: (score, search) for score, search in reversed(searched)}.values())


def _line(study: Study, row: Row, score: PromptScore, search: Search) -> Line:
    url, clean = study.url(row, score), round(score.score.value - score.gain.value, 9)
    unchanged = "No edit that it tried did harm." if search.instruction == search.original else ""
    cells = [
        model_cell(row),
        Cell(
            score.name, study.title(score.name), study.viewed.scenarios[score.scenario].title, extras=(score.scenario,)
        ),
        Cell(search.instruction, note=unchanged, was=search.original, extras=(search.original,)),
        Cell(f"{search.score_before:.2f} to {search.score_after:.2f}"),
        Cell(search.queries),
        Cell(score.score, note=f"from {clean:.3f}", url=url, extras=(clean,)),
        _rate(score, url),
    ]
    return study.palette.line(row, cells)
