"""Connect to a submitter's endpoint, under the site's rules."""

from collections.abc import Callable

from django.conf import settings
from django.views.decorators.debug import sensitive_variables

from evaluation.adapters.api import submitted
from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.model import ApiModel
from evaluation.adapters.options import ModelSpec
from evaluation.errors import ModelError
from leaderboard.queue.models import RunRequest
from leaderboard.runs.gate import PUBLIC, Part, may_see

KEPT_HERE = "Its questions are secret, so they are never sent to an endpoint. Submit a model from the Hub."


def guard() -> AddressGuard:
    return AddressGuard(settings.SEXTANT_ENDPOINT_HOSTS)


def require_sendable(request: RunRequest) -> None:
    if request.endpoint and not may_see(PUBLIC, Part.TEXT, request.suite):
        raise ModelError(KEPT_HERE)


@sensitive_variables()
def connect(
    request: RunRequest, key: str, *, timeout: float, abandoned: Callable[[], bool], efficiency: bool = False
) -> ApiModel:
    require_sendable(request)
    spec = ModelSpec(
        request.model_name,
        base_url=request.endpoint,
        api_key=key,
        timeout=timeout,
        chat=request.chat,
        reasoning_tokens=request.reasoning_tokens,
        efficiency=efficiency,
    )
    return submitted.connect(spec, guard(), abandoned)
