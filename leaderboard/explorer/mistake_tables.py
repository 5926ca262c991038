"""The tables of a run's error analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db.models import Count

from evaluation.analysis.peers import against_peers, peers_of
from leaderboard.boards.cells import Palette, difference_cell, overall_cell, score_cell
from leaderboard.boards.evidence_links import metric_url, predictions_url
from leaderboard.explorer.outcomes import CAUSES, MISTAKES, ORIGINAL, RIGHT, WRONG, questions_with
from leaderboard.explorer.questions import QUESTION
from leaderboard.explorer.viewed_run import ViewedRun
from leaderboard.web.tables import Cell, Column, Line, Table

_TOTALS = {
    "questions": (Column("questions", "Questions", "As written, without their copies.", "number"), {}),
    "right": (Column("right", "Right", "They earn more than half marks.", "number"), {"show": "right"}),
    "mistakes": (
        Column("mistakes", "Mistakes", f"The rest. The next {len(CAUSES)} columns add up to it.", "number"),
        {"show": "wrong"},
    ),
}


def kinds_table(subject: ViewedRun, scenarios: Sequence[str], *, is_brief: bool = False) -> Table:
    """Mistakes by kind and scenario. The brief table has only the total, and does not compare with other models."""
    run = subject.run
    kinds = [kind for kind in MISTAKES if not (is_brief and kind == "alone")]
    conditions = {"questions": ORIGINAL, "right": RIGHT, "mistakes": WRONG} | {
        kind: questions_with(kind, run) for kind in kinds
    }
    # The keys get a prefix, since some kinds have the names of fields.
    counters = {f"count_{key}": Count("pk", filter=condition) for key, condition in conditions.items()}
    stored = run.predictions.filter(subject.scope(scenarios)).order_by().values("instance__scenario__name")
    counts = {
        name: dict(zip(conditions, numbers, strict=True))
        for name, *numbers in stored.annotate(**counters).values_list("instance__scenario__name", *counters)
    }

    def cells(numbers: Mapping[str, int], scenario: str) -> list[Cell]:
        queries = {key: {**query, "original": "true"} for key, (_, query) in _TOTALS.items()}
        queries |= {kind: {"mistake": kind} for kind in kinds}
        return [
            Cell(number, url=predictions_url(run.pk, scenario=scenario, **queries[key]) if number else "")
            for key, number in numbers.items()
        ]

    totals = {key: sum(numbers[key] for numbers in counts.values()) for key in conditions}
    only = subject.viewed.scenarios[scenarios[0]] if len(scenarios) == 1 else None
    heading = Cell(only.name, only.title) if only else Cell("all", "All scenarios")
    lines = [Line([heading, *cells(totals, only.name if only else "")], css="total")]
    for name, scenario in subject.viewed.scenarios.items():
        if name in counts and not is_brief and not only:
            lines.append(Line([Cell(name, scenario.title), *cells(counts[name], name)], section=scenario.category))
    columns = [
        Column("scenario", "Scenario"),
        *(column for column, _ in _TOTALS.values()),
        *(Column(kind, MISTAKES[kind].title, MISTAKES[kind].meaning, "number") for kind in kinds),
    ]
    return Table("mistakes", "Mistakes by kind", columns, lines, "mistakes")


def shortfalls_table(subject: ViewedRun) -> Table:
    """The scenarios on which it scores below the mean of its peers, the widest gap first."""
    viewed, title = subject.viewed, "Where it does worse than models of its level"
    row = viewed.rows.by_run.get(subject.run.pk)
    if not row or not (peers := peers_of(row, viewed.ranking)):
        why = "The board ranks no other model." if row else "Only a ranked run can be compared on the same questions."
        return Table("shortfalls", title, [Column("scenario", "Scenario")], [], empty=why)
    rows, scenarios = [row, *peers], viewed.scenarios.values()
    raw, resamples = viewed.raw_scores(rows), viewed.resamples(rows, scenarios)
    differences = {
        scenario: against_peers(
            row,
            {compared: resamples[compared, scenario] for compared in rows},
            scenario.name,
            subject.run.header.scores.scenarios[scenario.name].clusters,
        )
        for scenario in scenarios
    }
    overall = [replace(overall_cell(compared, viewed.ranking), shade=None) for compared in rows]
    lines = [Line([Cell("overall", viewed.ranking.title), Cell(text=""), *overall], css="total")]
    for scenario, difference in sorted(differences.items(), key=lambda pair: pair[1].estimate.value):
        if difference.estimate.value < 0 and difference.strength != "none":
            url = viewed.board.url("disagreements", model=[own.model.id for own in rows], scenario=scenario.name)
            scores = [score_cell(raw[own, scenario][0], metric_url(own.run.pk, scenario.name)) for own in rows]
            lines.append(Line([Cell(scenario.name, scenario.title, url=url), difference_cell(difference), *scores]))
    meaning = "Its raw score less the mean of the others in this row, on the same questions."
    gap = Column("difference", "Against their mean", meaning, "score", extras=("verdict",))
    empty = f"On no scenario is it below the {len(peers)} nearest models by more than luck would explain."
    columns = [Column("scenario", "Scenario"), gap, *map(Palette(rows).column, rows)]
    return Table("shortfalls", title, columns, lines if lines[1:] else [], empty=empty)


def lone_failures(subject: ViewedRun) -> list[tuple[str, str]]:
    """The scenario and key of each question that it alone fails."""
    stored = subject.run.predictions.filter(questions_with("alone", subject.run)).order_by()
    return [row[1:] for row in sorted(stored.values_list("id", "instance__scenario__name", "instance__key"))]


def lone_failures_table(subject: ViewedRun, failures: Sequence[tuple[str, str]]) -> Table:
    lines = []
    for name, key in failures:
        scenario = subject.viewed.scenarios[name]
        url = predictions_url(subject.run.pk, scenario=name, instance=key)
        heading = Cell(key, note=scenario.title, url=url, extras=(name,))
        lines.append(Line([heading, *subject.questions.cells(scenario, key)]))
    columns = [Column("instance", "Instance", extras=("scenario",), css="key"), *QUESTION]
    empty = "There is no question that it fails and every other ranked model gets right."
    return Table("alone", "Questions that it alone fails", columns, lines, empty=empty)
