"""Instructions on what a reply must or must not say."""

import re
from collections.abc import Sequence

from evaluation.scorers.instructions.counting import satisfies

_POSTSCRIPTS = {"P.S.": r"p\.\s?s\.", "P.P.S": r"p\.\s?p\.\s?s"}


def has_keywords(reply: str, *, keywords: Sequence[str]) -> bool:
    """A keyword also counts inside a longer word, which a forbidden word does not."""
    return all(has_keyword_count(reply, keyword=word, relation="at least", frequency=1) for word in keywords)


def has_keyword_count(reply: str, *, keyword: str, relation: str, frequency: int) -> bool:
    return satisfies(len(re.findall(re.escape(keyword.strip()), reply, flags=re.IGNORECASE)), relation, frequency)


def avoids_words(reply: str, *, forbidden_words: Sequence[str]) -> bool:
    return not any(re.search(rf"\b{re.escape(word)}\b", reply, flags=re.IGNORECASE) for word in forbidden_words)


def has_letter_count(reply: str, *, letter: str, let_relation: str, let_frequency: int) -> bool:
    """Counts "#" or "!" where the prompt asks for it. The official checker counts a random letter instead."""
    return satisfies(reply.lower().count(letter.lower()), let_relation, let_frequency)


def avoids_commas(reply: str) -> bool:
    return "," not in reply


def has_postscript(reply: str, *, postscript_marker: str) -> bool:
    marker = postscript_marker.strip()
    return bool(re.search(_POSTSCRIPTS.get(marker, re.escape(marker.lower())), reply.lower()))


def has_fixed_answer(reply: str) -> bool:
    return bool(re.search(r"My answer is (?:yes|no|maybe)\.", reply))


def repeats_prompt(reply: str, *, prompt_to_repeat: str) -> bool:
    return reply.strip().lower().startswith(prompt_to_repeat.strip().lower())


def ends_with(reply: str, *, end_phrase: str) -> bool:
    return reply.strip().strip('"').lower().endswith(end_phrase.strip().lower())
