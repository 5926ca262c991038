"""Adds to each route's description the answers that all of them can give."""

from typing import Any

from drf_spectacular import openapi

from leaderboard.web.api import ErrorSerializer

_ERRORS = {
    "400": "A parameter or the body is wrong. `fields` says which.",
    "401": "The token is unknown or revoked, or the route needs one.",
    "404": "There is no such thing, or it is not yours to see.",
    "406": "The route cannot answer in a format that Accept allows.",
    "429": "Too many requests. Retry-After says how long to wait.",
    "503": "The site's database is away. Retry-After says how long to wait.",
}


class AutoSchema(openapi.AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if not (operation := super().get_operation(*args, **kwargs)):
            return None
        content = {"application/json": {"schema": self.resolve_serializer(ErrorSerializer(), "response").ref}}
        shared = {status: {"description": meaning, "content": content} for status, meaning in _ERRORS.items()}
        if self.method == "GET":
            shared["304"] = {"description": "The ETag in If-None-Match is still that of the answer."}
        operation["responses"] = dict(sorted((operation["responses"] | shared).items()))
        return operation
