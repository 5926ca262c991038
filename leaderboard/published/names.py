"""Find a model by name, however its spaces, hyphens and capitals are typed."""

import re

from django import forms

from evaluation.published.sheets import Entry
from leaderboard.web.pages import QueryForm


class NameQuery(QueryForm):
    q = forms.CharField(
        required=False, max_length=100, widget=forms.TextInput({"type": "search", "placeholder": "Search by name"})
    )

    def finds(self, entry: Entry) -> bool:
        text = f"{entry.name}, {entry.identifier}"
        return all(re.search(_pattern(word), text, re.IGNORECASE) for word in (self("q") or "").split())


def _pattern(word: str) -> str:
    """A number matches only a whole one, or "GPT 5" would find GPT-3.5 and every model of 2025."""
    if not (parts := re.findall(r"\d+|[^\W\d_]+", word)):
        return re.escape(word)
    start, end = r"(?<!\d)(?<!\d\.)" if parts[0].isdecimal() else "", r"(?!\d)" if parts[-1].isdecimal() else ""
    return start + r"[ ._:/-]*".join(parts) + end
