"""Lets a model's page count its submissions, although results do not know of them."""

from collections import Counter

from django import template

from leaderboard.queue.models import Status, Submission
from leaderboard.runs.gate import PUBLIC, Part, visible

register = template.Library()


@register.simple_tag
def attempts_at(model_name: str) -> list[tuple[str, int]]:
    """How many submissions of this name have each status."""
    found = visible(
        PUBLIC, Part.LISTING, Submission.objects.filter(model_name=model_name, user__isnull=False)
    ).values_list("state", "job__status")
    return Counter(of_job if own == Status.QUEUED else own for own, of_job in found).most_common()
