"""Stop a run whose first replies hold no answer, before it is paid for and scored as the model's."""

import threading
from collections import Counter

from evaluation.adapters.reasoning import MAX_ALLOWANCE
from evaluation.answers import split_reasoning
from evaluation.errors import ModelError
from evaluation.formats.schema import Settings, Turn

FIRST_REPLIES = 20

_FIXED_ROOM = "ran out of tokens while reasoning. Give more reasoning tokens, or none so that the room grows by itself"
_NO_MORE_ROOM = (
    f"ran out of tokens while reasoning, with all the room that the endpoint takes, up to {MAX_ALLOWANCE:,}. "
    "Enlarge the server's context window and output limit, or ask for less reasoning"
)
_SERVER_LIMIT = "were cut off well short of their budget. Enlarge the server's context window and output limit"
_ONLY_REASONING = "had reasoning but no answer. Check that the server's reasoning parser suits the model"
_EMPTY = "were empty. Check the server's chat template, and its log"


class EarlyStop:
    def __init__(self, name: str, settings: Settings) -> None:
        self._name, self._settings = name, settings
        self._causes: Counter[str | None] = Counter()
        self._lock = threading.Lock()

    def vouches_for(self, turn: Turn, max_tokens: int) -> bool:
        """Count a reply, and raise once most of the first have failed. False for one of those that failed."""
        if turn.finish_reason == "scored":
            return True
        cause = self._cause_of(turn, max_tokens)
        with self._lock:
            is_early = self._causes.total() < FIRST_REPLIES
            self._causes[cause] += is_early
            failures = Counter({cause: count for cause, count in self._causes.items() if cause})
            if failures.total() > FIRST_REPLIES / 2:
                [(commonest, _)] = failures.most_common(1)
                raise ModelError(f"The run was stopped, since most of the first replies of {self._name} {commonest}.")
        return not (is_early and cause)

    def _cause_of(self, turn: Turn, max_tokens: int) -> str | None:
        marked_up, answer = split_reasoning(turn.output, turn.reasoning_opened)
        written = turn.output + turn.reasoning
        if turn.finish_reason == "length":
            # A model that merely runs to its budget has written at least a character for each token.
            if turn.output_tokens and 2 * turn.output_tokens < max_tokens and len(written) < max_tokens:
                return _SERVER_LIMIT
            if not answer:
                return _FIXED_ROOM if self._settings.reasoning_tokens else _NO_MORE_ROOM
        # A base model may well write a stop string at once.
        elif turn.finish_reason == "stop" and self._settings.chat and not (answer or "").strip():
            return _ONLY_REASONING if marked_up or turn.reasoning else _EMPTY
        return None
