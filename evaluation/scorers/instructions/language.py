"""Instructions on language and letter case."""

import functools
from pathlib import Path
from typing import Any

from evaluation.scorers.instructions.counting import count_capital_words, satisfies

# The detector reads only the first 10,000 characters that are left once it has removed addresses.
_MAX_CHARACTERS = 20_000


def is_in_language(reply: str, *, language: str) -> bool:
    """Text with no letters to judge by passes, as in the official checker."""
    return _detect(reply[:_MAX_CHARACTERS]) in (language, None)


def is_upper_case_english(reply: str) -> bool:
    return reply.isupper() and is_in_language(reply, language="en")


def is_lower_case_english(reply: str) -> bool:
    return reply.islower() and is_in_language(reply, language="en")


def has_capital_words(reply: str, *, capital_relation: str, capital_frequency: int) -> bool:
    return satisfies(count_capital_words(reply), capital_relation, capital_frequency)


def _detect(text: str) -> str | None:
    from langdetect import LangDetectException

    detector = _detectors().create()
    detector.append(text)
    try:
        return detector.detect()
    except LangDetectException:
        return None


@functools.cache
def _detectors() -> Any:
    """The detector samples at random and the library's seed is global, so this makes a factory with its own seed."""
    from langdetect.detector_factory import PROFILES_DIRECTORY, DetectorFactory

    factory = DetectorFactory()
    factory.load_json_profile([file.read_text("utf-8") for file in sorted(Path(PROFILES_DIRECTORY).iterdir())])
    factory.set_seed(0)
    return factory
