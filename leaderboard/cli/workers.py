"""What `up` and `worker` both need to start workers."""

import logging

from django.conf import settings

from evaluation.adapters.isolated.confinement import sandbox_works
from evaluation.adapters.options import LoadOptions

logger = logging.getLogger(__name__)


def worker_children(device: str | None) -> list[list[str]]:
    return [["intake"], ["evaluation", LoadOptions(device=device).device or ""]]


def warn_if_unsandboxed() -> None:
    if settings.SEXTANT_SANDBOX and not sandbox_works():
        logger.warning(
            "bubblewrap is missing or cannot run, so evaluators can read this user's files. "
            "Install it before you open the site to the public."
        )
