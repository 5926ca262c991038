"""Tell a model that was replaced under its name from a fleet of servers, which has several fingerprints at once."""

import threading

from evaluation.errors import ModelError

# A fingerprint that began with this many replies in a row stays the model's own, even if another then mixes in.
_ESTABLISHED = 32
# This many replies in a row with another fingerprint are a lasting change.
LASTING = 16


class FingerprintWatch:
    def __init__(self, name: str, steady: str | None) -> None:
        # It is None for a fleet, and where fingerprints say nothing.
        self.steady = steady
        self.has_seen_another = False
        self._name = name
        self._first_streak = self._rival_streak = 0
        self._rival: str | None = None
        self._lock = threading.Lock()

    @property
    def is_in_doubt(self) -> bool:
        return bool(self.steady and self._rival)

    def note(self, fingerprint: str | None, *, was_sent_after_another: bool) -> None:
        """Replies arrive out of order, so only a request that was sent after a change shows whether that lasts."""
        with self._lock:
            if not (fingerprint and self.steady):
                return
            rival = None if fingerprint == self.steady else fingerprint
            if not was_sent_after_another:
                self._rival = self._rival or rival
                self.has_seen_another |= rival is not None
                self._first_streak += not self.has_seen_another
            elif rival and rival == self._rival:
                self._rival_streak += 1
            elif self._first_streak < _ESTABLISHED and self._rival_streak < LASTING:
                self.steady = None
            else:
                self._rival, self._rival_streak = rival, 0
            if self._rival_streak >= LASTING:
                raise ModelError(
                    f"The fingerprint of {self._name} changed from {self.steady} to {self._rival}, and one score "
                    "cannot mix two models. Start again, with a name that is pinned to one version if there is one."
                )
