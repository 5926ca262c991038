"""IFEval's 25 verifiable instructions. Each check takes a reply, and the data set's arguments by their own names."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from evaluation.scorers.instructions import counting, language, layout, wording

CHECKS: Mapping[str, Callable[..., bool]] = {
    "change_case:capital_word_frequency": language.has_capital_words,
    "change_case:english_capital": language.is_upper_case_english,
    "change_case:english_lowercase": language.is_lower_case_english,
    "combination:repeat_prompt": wording.repeats_prompt,
    "combination:two_responses": layout.has_two_responses,
    "detectable_content:number_placeholders": layout.has_placeholders,
    "detectable_content:postscript": wording.has_postscript,
    "detectable_format:constrained_response": wording.has_fixed_answer,
    "detectable_format:json_format": layout.is_json,
    "detectable_format:multiple_sections": layout.has_sections,
    "detectable_format:number_bullet_lists": layout.has_bullets,
    "detectable_format:number_highlighted_sections": layout.has_highlights,
    "detectable_format:title": layout.has_title,
    "keywords:existence": wording.has_keywords,
    "keywords:forbidden_words": wording.avoids_words,
    "keywords:frequency": wording.has_keyword_count,
    "keywords:letter_frequency": wording.has_letter_count,
    "language:response_language": language.is_in_language,
    "length_constraints:nth_paragraph_first_word": counting.opens_paragraph_with,
    "length_constraints:number_paragraphs": counting.has_paragraphs,
    "length_constraints:number_sentences": counting.has_sentences,
    "length_constraints:number_words": counting.has_words,
    "punctuation:no_comma": wording.avoids_commas,
    "startend:end_checker": wording.ends_with,
    "startend:quotation": layout.is_quoted,
}
_CASES = {"change_case:english_capital": str.isupper, "change_case:english_lowercase": str.islower}
_WORDS_TO_TELL_A_LANGUAGE = 10
# These ask for given words at a given place. Words in bold, or with curly quotes, are still those words.
_ABOUT_WORDS = {
    "combination:repeat_prompt",
    "length_constraints:nth_paragraph_first_word",
    "startend:end_checker",
    "startend:quotation",
}
_PLAIN_TYPE = str.maketrans("‘’“”", "''\"\"", "*")


def follows(reply: str, kind: str, arguments: Mapping[str, Any]) -> bool:
    """The paper's strict reading. A blank reply follows nothing."""
    return bool(reply.strip()) and CHECKS[kind](reply, **arguments)


def follows_as_read(reply: str, kind: str, arguments: Mapping[str, Any]) -> bool:
    """As a reader would find. The authors' checker counts blank paragraphs, and guesses the language of three words."""
    text = re.sub(r"\n\s*\n", "\n\n", reply.strip())
    text = re.sub(r"(?m)^\*{3}(?:\s+\*{3}$)+", "***", text)
    if kind in _CASES and text.isascii() and len(text.split()) < _WORDS_TO_TELL_A_LANGUAGE:
        return _CASES[kind](text)
    if kind == "detectable_format:number_bullet_lists":
        text = re.sub(r"(?m)^ *-{3,} *$", "", text)
    if kind in _ABOUT_WORDS and not follows(text, kind, arguments):
        text = text.translate(_PLAIN_TYPE)
        arguments = {key: was.translate(_PLAIN_TYPE) if isinstance(was, str) else was for key, was in arguments.items()}
    return follows(text, kind, arguments)


def follows_loosely(reply: str, kind: str, arguments: Mapping[str, Any]) -> bool:
    """The paper's loose reading, which forgives asterisks, an opening line and a closing line."""
    lines = reply.split("\n")
    trimmed = [reply, *("\n".join(kept).strip() for kept in (lines[1:], lines[:-1], lines[1:-1]))]
    readings = dict.fromkeys([*trimmed, *(text.replace("*", "") for text in trimmed)])
    return any(follows(text, kind, arguments) for text in readings)
