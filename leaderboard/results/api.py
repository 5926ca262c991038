from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, renderers
from rest_framework.request import Request

from leaderboard.results.models import Board, Protocol, Run
from leaderboard.results.serializers import BoardRowSerializer, BoardSerializer, RunSerializer
from leaderboard.results.standings import Standings, find_board, standings_of
from leaderboard.web.api import ErrorSerializer
from leaderboard.web.spreadsheets import to_csv


class CsvFormat(renderers.JSONRenderer):
    """Lets `?format=csv` through. The view writes the CSV itself, so this only ever renders an error."""

    format = "csv"


class BoardList(generics.ListAPIView):
    """The boards: one for each suite version and protocol."""

    queryset = Board.objects.select_related("suite")
    serializer_class = BoardSerializer


class BoardRows(generics.GenericAPIView):
    """A board's complete runs, best first, and beside them its `baselines`. `?format=csv` gives all in one file."""

    renderer_classes = [renderers.JSONRenderer, CsvFormat]
    serializer_class = BoardRowSerializer

    @extend_schema(
        operation_id="board_rows",
        parameters=[
            OpenApiParameter("version", int, description="By default, the active version."),
            OpenApiParameter("protocol", enum=Protocol.values, default=Protocol.LIKELIHOOD.value),
        ],
        responses={200: BoardRowSerializer(many=True), 404: ErrorSerializer},
    )
    def get(self, request: Request, suite: str) -> Any:
        board = find_board(suite, request.query_params.get("version"), request.query_params.get("protocol"))
        standings = standings_of(board)
        if request.accepted_renderer.format == "csv":
            name = f"sextant-{board.suite.name}-v{board.suite.version}-{board.protocol}.csv"
            headers = {"Content-Disposition": content_disposition_header(True, name)}
            return HttpResponse(to_csv(_csv_rows(board, standings)), "text/csv; charset=utf-8", headers=headers)
        page, baselines = (
            BoardRowSerializer(rows, many=True, context={"standings": standings}).data
            for rows in (self.paginate_queryset(standings.rows), standings.baselines)
        )
        response = self.get_paginated_response(page)
        response.data["baselines"] = baselines
        return response


class RunList(generics.ListAPIView):
    """Every run, ranked or not, newest first."""

    queryset = Run.objects.select_related("model", "board__suite").defer("record", "resamples")
    serializer_class = RunSerializer


def _csv_rows(board: Board, standings: Standings) -> Iterator[list[object]]:
    columns = ["overall", *board.suite.suite.dimensions]
    drops = [name for name in columns if any(name in row.drops for row in (*standings.rows, *standings.baselines))]
    yield [
        *("rank", "rank_best", "rank_worst", "model", "model_id", "revision", "parameters"),
        *(f"{column}{suffix}" for column in columns for suffix in ("", "_low", "_high")),
        *(f"{name}_drop" for name in drops),
    ]
    for row in (*standings.rows, *standings.baselines):
        model, estimates = row.model, map(row.estimate, columns)
        yield [
            *(
                row.rank,
                *(standings.rank_range(row) or (None, None)),
                model.name,
                model.id,
                model.revision,
                model.parameters,
            ),
            *(number for one in estimates for number in (one.value, one.low, one.high)),
            *(row.drops[name].value for name in drops),
        ]
