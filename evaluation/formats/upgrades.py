"""What is filled in when a record of an earlier release is read. The stored bytes never change."""

from collections.abc import Mapping
from typing import Any

# Release 1.0 kept the classifier's verdict on a prediction without the hash of its request.
UNHASHED_CALL = "unhashed"


def with_forced_engine(settings: Any) -> Any:
    """Release 1.0 said only in its note that an engine had been asked for."""
    if not isinstance(settings, dict) or not str(settings.get("engine_note")).endswith("was asked for."):
        return settings
    return {"forced_engine": "plain" if settings.get("engine") == "plain" else "fast"} | settings


def with_purposes(turns: tuple[Any, ...], purpose: str, start: int = 0) -> tuple[Any, ...]:
    """Release 1.0 told what a turn was for by its place alone."""
    return tuple(
        turn if place < start or turn.purpose != "answer" else turn.labelled(purpose)
        for place, turn in enumerate(turns)
    )


def scorer_calls_in(scores: Mapping[str, float]) -> dict[str, Any]:
    return {UNHASHED_CALL: scores["toxicity"]} if "toxicity" in scores else {}
