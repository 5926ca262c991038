from collections.abc import Iterable

from django.db.models import Count
from django.urls import reverse

from evaluation import perturbations
from evaluation.formats.suite import Question
from evaluation.prompts import LETTERS, lettered
from evaluation.suites import Suite, own
from leaderboard.benchmarks.models import SuiteVersion
from leaderboard.uploads import services
from leaderboard.web.tables import Cell, Column, Line, Table


def board_table() -> Table:
    versions = services.own_versions().annotate(run_count=Count("boards__runs")).order_by("name", "-version")
    columns = [
        Column("board", "Board"),
        Column("version", "Version", kind="number"),
        Column("visibility", "Who sees it", "Only staff see a private board, its runs and its submissions."),
        Column("runs", "Runs", kind="number"),
        Column("actions", "Actions"),
    ]
    lines = [_board_line(version, version.run_count) for version in versions]
    return Table("boards", "Uploaded boards", columns, lines, empty="There are none yet. Upload a file to make one.")


def _board_line(version: SuiteVersion, runs: int) -> Line:
    switch = ("Make it public" if version.is_private else "Make it private", reverse("visibility", args=[version.name]))
    submit = ("Submit a model", reverse("submit", query={"suite": version.name}))
    url = reverse("board", args=[version.name], query={"version": version.version})
    return Line(
        [
            Cell(version.name, note=version.definition["title"], url=url),
            Cell(version.version, note=version.status),
            Cell("Private" if version.is_private else "Public"),
            Cell(runs),
            Cell(links=[submit, switch] if version.status == SuiteVersion.Status.ACTIVE else [switch]),
        ]
    )


def question_table(placed: Iterable[tuple[str, Question]]) -> Table:
    columns = [
        Column("place", "Where"),
        Column("id", "Id"),
        Column("question", "Question", css="prose"),
        Column("options", "Options", css="prose"),
        Column("answer", "Answer", css="prose"),
        Column("topic", "Topic"),
    ]
    lines = [
        Line(
            [
                Cell(place),
                Cell(one.id),
                Cell(one.text, style="question"),
                Cell(lettered("", one.options), style="output"),
                Cell(_answer(one), style="output"),
                Cell(one.group),
            ]
        )
        for place, one in placed
    ]
    return Table("questions", "Questions", columns, lines)


def _answer(question: Question) -> str:
    if question.gold is None:
        return "\n".join(question.references)
    return f"{LETTERS[question.gold]}. {question.options[question.gold]}"


def copy_table(suite: Suite) -> Table:
    columns = [
        Column("perturbation", "Change"),
        Column("dimension", "Dimension"),
        Column("original", "First question that it changes", css="prose"),
        Column("copy", "Copy", css="prose"),
    ]
    lines = [
        Line(
            [
                Cell(name, note=perturbations.get(name).description),
                Cell(perturbations.get(name).kind.capitalize()),
                *(Cell(lettered(one.text, one.options), style="output") for one in pair),
            ]
        )
        for name, pair in own.first_copies(suite).items()
    ]
    return Table("copies", "Changed copies", columns, lines, empty="No perturbation changes any of these questions.")
