"""Mark where a text differs from its original."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from html import escape
from os.path import commonprefix

from django.utils.safestring import SafeString

# A word includes the spaces after it, so that a change of spacing has something visible to mark.
_WORD = re.compile(r"\S+\s*|\s+")


@dataclass(frozen=True)
class Span:
    text: str
    # This is what the original has here, or None where the two agree.
    was: str | None = None


def marked(text: str, original: str | None = None) -> list[Span]:
    """The spans add up to `text` exactly."""
    if original is None or original == text:
        return [Span(text)]
    before, after = _WORD.findall(original), _WORD.findall(text)
    # The examples are most of a prompt, and are the same in both.
    shared = len(commonprefix([before, after]))  # noqa: RUF071
    spans = [Span("".join(after[:shared]))]
    before, after = before[shared:], after[shared:]
    for change, start, end, new_start, new_end in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        spans.append(Span("".join(after[new_start:new_end]), None if change == "equal" else "".join(before[start:end])))
    return spans


def as_html(spans: Sequence[Span]) -> SafeString:
    return SafeString("".join(escape(span.text) if span.was is None else _mark(span) for span in spans))


def _mark(span: Span) -> str:
    title = f"Was: {span.was}" if span.was else "Added"
    return f'<mark title="{escape(title)}">{escape(span.text)}</mark>'
