"""The spread over wordings, and whether the ranking survives it."""

from dataclasses import replace
from itertools import combinations
from statistics import fmean

from leaderboard.boards.cells import MODEL, model_cell
from leaderboard.boards.prompt_studies.study import Study
from leaderboard.boards.rows import Row
from leaderboard.web.charts import Chart, dots
from leaderboard.web.tables import Cell, Column, Table

_COLUMNS = (
    MODEL,
    Column("mean", "Mean", "Its raw score, averaged over the prompts.", "number"),
    Column("lowest", "Lowest", "Under its worst prompt.", "number", extras=("worst_prompt",)),
    Column("highest", "Highest", "Under its best prompt.", "number", extras=("best_prompt",)),
    Column("spread", "Spread", "The highest less the lowest. Noise alone makes some.", "number"),
    Column("places", "Places", "Its best and worst place among these models, when all get the same prompt."),
    Column("first", "First under", "The number of prompts under which no other model scores higher.", "number"),
)


def exhibits(study: Study) -> list[Chart]:
    table = study.by_prompt("wordings", "The score under each prompt", lambda one, url: Cell(one.score, url=url))
    note = "Raw scores, on the same questions. How far a model's dots wander is how much its score owes to the prompt."
    return [_survival(study), Chart(table, dots(table, "Score"), note)]


def _survival(study: Study) -> Chart:
    values = {row: {name: one.score.value for name, one in own.items()} for row, own in study.scores.items()}
    rows = sorted(values, key=lambda row: -fmean(values[row].values()))
    lines = []
    for row in rows:
        own = values[row]
        places = [1 + sum(other[name] > own[name] for other in values.values()) for name in study.names]
        ends = [study.scores[row][pick(own, key=own.__getitem__)] for pick in (min, max)]
        cells = [
            Cell(fmean(own.values())),
            *(Cell(one.score.value, None, study.title(one.name), study.url(row, one), (one.name,)) for one in ends),
            Cell(max(own.values()) - min(own.values())),
            Cell("–".join(map(str, sorted({min(places), max(places)})))),
            Cell(places.count(1), f"{places.count(1)} of {len(places)}"),
        ]
        lines.append(study.palette.line(row, [model_cell(row), *cells]))
    if len(rows) == 1:
        alone = [replace(line, cells=line.cells[:-2]) for line in lines]
        return Chart(Table("spread", "The spread over wordings", _COLUMNS[:-2], alone), None)
    return Chart(Table("spread", "Does the ranking survive the wording?", _COLUMNS, lines), None, _verdict(study, rows))


def _verdict(study: Study, rows: list[Row]) -> str:
    pairs = {name: list(combinations((study.scores[row][name].score for row in rows), 2)) for name in study.names}
    kept = sum(all(above.value >= below.value for above, below in some) for some in pairs.values())
    clear = sum(any((above.high or 0) < (below.low or 0) for above, below in some) for some in pairs.values())
    verdict = f"The order of these {len(rows)} models holds under {kept} of the {len(pairs)} prompts."
    if kept == len(pairs):
        return verdict
    if clear:
        return f"{verdict} Under {clear}, two change places by more than their intervals allow."
    return f"{verdict} Wherever two change places, their intervals overlap, so it may be noise."
