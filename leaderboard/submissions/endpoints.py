"""Connect to a submitter's endpoint, under the site's rules."""

from collections.abc import Callable

from django.conf import settings
from django.views.decorators.debug import sensitive_variables

from evaluation.adapters.api import submitted
from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.model import ApiModel
from leaderboard.submissions.models import RunRequest


def guard() -> AddressGuard:
    return AddressGuard(settings.SEXTANT_ENDPOINT_HOSTS)


@sensitive_variables()
def connect(
    request: RunRequest, key: str, *, timeout: float, abandoned: Callable[[], bool], efficiency: bool = False
) -> ApiModel:
    return submitted.connect(
        request.model_name,
        request.endpoint,
        key,
        guard(),
        chat=request.chat,
        reasoning_tokens=request.reasoning_tokens,
        efficiency=efficiency,
        timeout=timeout,
        abandoned=abandoned,
    )
