"""The log and the open reports, as tables."""

from collections.abc import Iterable

from django.urls import reverse

from leaderboard.moderation.models import Action, Report
from leaderboard.runs.models import Run
from leaderboard.web.tables import Cell, Column, Line, Table

_RUN = Column("model", "Model", extras=("run_id", "board"))
_WHEN = Column("when", "When, UTC", kind="number")


def log_table(actions: Iterable[Action]) -> Table:
    lines = [
        Line(
            [
                _run_cell(one.run, one.run.get_absolute_url()),
                Cell(one.kind, one.get_kind_display()),
                Cell(one.reason),
                Cell(one.moderator),
                Cell(one.created_at),
            ]
        )
        for one in actions
    ]
    columns = [_RUN, Column("action", "Action"), Column("reason", "Reason", css="prose"), Column("moderator", "By")]
    return Table("log", "Moderation log", [*columns, _WHEN], lines, empty="No moderator has acted on a run.")


def report_table(reports: Iterable[Report]) -> Table:
    lines = [
        Line(
            [
                _run_cell(one.run, reverse("moderate-run", args=[one.run_id])),
                Cell(one.reason, style="output"),
                Cell(one.user.get_username()),
                Cell(one.created_at),
            ]
        )
        for one in reports
    ]
    columns = [_RUN, Column("reason", "Reason", css="prose"), Column("reporter", "By"), _WHEN]
    return Table("reports", "Open reports", columns, lines, empty="No report is waiting.")


def _run_cell(run: Run, url: str) -> Cell:
    return Cell(run.model.title, note=str(run.board), url=url, extras=(run.pk, str(run.board)))
