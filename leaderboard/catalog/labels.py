"""Name several models so that no two read alike."""

from collections import Counter
from collections.abc import Sequence

from leaderboard.catalog.models import LanguageModel


def distinct_labels(models: Sequence[LanguageModel]) -> dict[str, str]:
    """By id. Each says no more than it must."""
    labels = {model.id: model.title for model in models}
    # The id is the last resort: it also covers settings that the catalog does not hold, such as tokens to reason.
    for template in "{0.name} ({0.variant})", "{0.name} ({0.variant}, {0.id})":
        counts = Counter(labels.values())
        labels |= {model.id: template.format(model) for model in models if counts[labels[model.id]] > 1}
    return labels
