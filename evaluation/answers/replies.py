"""Which part of a model's output is its reply."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

Found = TypeVar("Found")

_REASONING_OPEN = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]")
_REASONING_CLOSE = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]")
_NEXT_QUESTION = re.compile(r"\n[ *#]{0,6}(?:Q|Question|Problem)\*{0,2}:")


def opens_reasoning(prompt: str) -> bool:
    """Whether the prompt ends by opening a reasoning block, as some chat templates do."""
    return any(not prompt[tag.end() :].strip() for tag in _REASONING_OPEN.finditer(prompt))


def strip_reasoning(text: str, *, opened: bool = False) -> str | None:
    """What follows the reasoning block, or None if it never closes. `opened`: the prompt opened it."""
    if closing := _REASONING_CLOSE.search(text):
        return text[closing.end() :].lstrip()
    return None if opened or _REASONING_OPEN.match(text.lstrip()) else text


def cut_at_stop(text: str, stop: Sequence[str]) -> str:
    """The text before the earliest stop string."""
    return text[: min((text.find(mark) for mark in stop if mark in text), default=len(text))]


def read_reply(text: str, read: Callable[[str], Found | None]) -> Found | None:
    """Read what precedes a further question, which base models go on to ask and answer themselves.

    If no answer precedes it, the question was ours, restated, and the whole reply is read.
    """
    reply = (strip_reasoning(text) or "").strip()
    question = _NEXT_QUESTION.search(reply)
    found = read(reply[: question.start()].rstrip()) if question else None
    return read(reply) if found is None else found
