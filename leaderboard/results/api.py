from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import exceptions, generics, renderers
from rest_framework.request import Request

from leaderboard.results.board.filters import ModelFilters
from leaderboard.results.board.presets import PRESETS
from leaderboard.results.board.query import BoardQuery
from leaderboard.results.frame import Frame
from leaderboard.results.models import BULKY, Board, Protocol, Run
from leaderboard.results.serializers import BoardRowSerializer, BoardSerializer, RunSerializer
from leaderboard.results.standings import boards_for, runs_for
from leaderboard.web.api import ErrorSerializer
from leaderboard.web.tables.exports import csv_response


class CsvFormat(renderers.JSONRenderer):
    """Lets `?format=csv` through. The view writes the CSV itself, so this only ever renders an error."""

    format = "csv"


class BoardList(generics.ListAPIView):
    """The boards: one for each suite version and protocol."""

    serializer_class = BoardSerializer

    def get_queryset(self) -> QuerySet[Board]:
        return boards_for(self.request.user)


class BoardRows(generics.GenericAPIView):
    """A board's complete runs, best first, and beside them its `baselines`. `?format=csv` gives all in one file."""

    renderer_classes = [renderers.JSONRenderer, CsvFormat]
    serializer_class = BoardRowSerializer

    @extend_schema(
        operation_id="board_rows",
        parameters=[
            OpenApiParameter("version", int, description="By default, the active version."),
            OpenApiParameter("protocol", enum=Protocol.values, default=Protocol.LIKELIHOOD.value),
            *(
                OpenApiParameter(name, description=f"{field.label}, as on the board's page.")
                for name, field in ModelFilters.base_fields.items()
            ),
            OpenApiParameter("sort", description="A column, such as `model` or `-accuracy`."),
            OpenApiParameter("preset", enum=list(PRESETS), description="Other weights, as is `w_DIMENSION=NUMBER`."),
        ],
        responses={200: BoardRowSerializer(many=True), 400: ErrorSerializer, 404: ErrorSerializer},
    )
    def get(self, request: Request, suite: str) -> Any:
        frame = Frame.named(request, suite)
        query = BoardQuery(frame, request.query_params)
        if query.problems:
            raise exceptions.ValidationError(
                {name: [text] for name, _, text in (one.partition(": ") for one in query.problems)}
            )
        if request.accepted_renderer.format == "csv":
            board = frame.board
            return csv_response(
                query.table(query.rows), f"sextant-{board.suite.name}-v{board.suite.version}-{board.protocol}"
            )
        page = self.paginate_queryset([row for row in query.rows if row.position is not None]) or []
        context = {"ranking": query.ranking, "ranks": query.ranking.ranks(page)}
        response = self.get_paginated_response(BoardRowSerializer(page, many=True, context=context).data)
        response.data["baselines"] = BoardRowSerializer(frame.standings.baselines, many=True, context=context).data
        return response


class RunList(generics.ListAPIView):
    """Every run that is not hidden, ranked or not, newest first."""

    serializer_class = RunSerializer

    def get_queryset(self) -> QuerySet[Run]:
        return runs_for(self.request.user).filter(is_hidden=False).select_related("model", "board__suite").defer(*BULKY)
