"""The formats that the API reads and writes. DRF loads this while it defines its views, so it cannot import them."""

from collections.abc import Iterable
from typing import Any

from rest_framework import exceptions, negotiation, parsers, renderers
from rest_framework.request import Request


class Negotiation(negotiation.DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[renderers.BaseRenderer], format_suffix: str | None = None
    ) -> tuple[renderers.BaseRenderer, str]:
        """`?format=` outranks the Accept header, which many clients send by themselves."""
        if not (wanted := request.query_params.get("format")):
            return super().select_renderer(request, renderers, format_suffix)
        offered = {renderer.format: renderer for renderer in reversed(list(renderers))}
        if wanted not in offered:
            raise exceptions.ValidationError({"format": [f"Choose from: {', '.join(sorted(offered))}."]})
        return offered[wanted], offered[wanted].media_type


class CsvFormat(renderers.BaseRenderer):
    """Offers CSV. The view writes the file itself, from a table."""

    format, media_type = "csv", "text/csv"


class JSONParser(parsers.JSONParser):
    def parse(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().parse(*args, **kwargs)
        except RecursionError as error:
            raise exceptions.ParseError("The JSON is nested too deeply.") from error
