"""POST JSON to an endpoint, with back-off, and with limits on time and size."""

import json
import math
import threading
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
import tenacity

from evaluation.adapters.api.guard import AddressGuard
from evaluation.adapters.api.redaction import label
from evaluation.adapters.api.wire import WATCH_SECONDS, Received, Wire
from evaluation.errors import ModelError, TransientError

ATTEMPTS = 7
FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 120.0
MAX_RESPONSE_BYTES = 32 * 2**20
_DETAIL_LENGTH = 300
# Errors that arrive with status 200 and without a number of their own.
_PASSING_ERROR_TYPES = ("overloaded_error", "rate_limit_error", "api_error", "server_error", "timeout_error")


class RefusedRequestError(ModelError):
    """The endpoint will not take this request, however often it is sent."""

    def __init__(self, url: str, status: int, detail: str) -> None:
        super().__init__(f"{url} refused the request ({status}): {detail}")
        self.status, self.detail = status, detail


class _PassingError(Exception):
    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Transport:
    def __init__(
        self,
        base_url: str,
        headers: Mapping[str, str],
        *,
        key: str | None,
        timeout: float,
        guard: AddressGuard | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> None:
        self._base_url, self._key, self._abandoned = base_url.rstrip("/"), key, abandoned
        self._wire = Wire(headers, timeout, guard)
        # One request's Retry-After holds for all threads, or the others would keep the limit tripped.
        self._quiet_until = 0.0
        # Set to make every request that is waiting for another try give up. Those in flight are paid for, and go on.
        self.winding_down = threading.Event()

    def post(self, path: str, body: Mapping[str, Any], attempts: int = ATTEMPTS) -> dict[str, Any]:
        url = self._base_url + path
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_PassingError),
            stop=tenacity.stop_after_attempt(attempts) | tenacity.stop_when_event_set(self.winding_down),
            wait=tenacity.wait_exponential(FIRST_PAUSE_SECONDS, MAX_PAUSE_SECONDS)
            + tenacity.wait_random(0, FIRST_PAUSE_SECONDS),
            sleep=self._pause,
            reraise=True,
        )
        try:
            return retrying(self._post_once, url, body)
        except _PassingError as error:
            raise TransientError(f"{url} failed {attempts} times, last with: {error}") from None

    def close(self) -> None:
        self._wire.close()

    def _require_wanted(self) -> None:
        if self._wire.closed or self._abandoned():
            self.close()
            raise TransientError("The run was stopped.")

    def _pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self.winding_down.wait(min(left, WATCH_SECONDS)):
            self._require_wanted()

    def _post_once(self, url: str, body: Mapping[str, Any]) -> dict[str, Any]:
        while (quiet := self._quiet_until - time.monotonic()) > 0 and not self.winding_down.is_set():
            self._pause(quiet)
        self._require_wanted()
        if self.winding_down.is_set():
            raise _PassingError("the run was stopped")
        try:
            return self._interpret(url, *self._exchange(url, body))
        except _PassingError as error:
            if error.retry_after is not None:
                resume = time.monotonic() + min(error.retry_after, MAX_PAUSE_SECONDS)
                self._quiet_until = max(self._quiet_until, resume)
            raise

    def _exchange(self, url: str, body: Mapping[str, Any]) -> Received:
        try:
            return self._wire.post(url, body, MAX_RESPONSE_BYTES, self._require_wanted)
        except httpx2.HTTPError as error:
            # It may quote what the endpoint sent.
            cause = label(str(error), self._key, _DETAIL_LENGTH) or type(error).__name__
        raise _PassingError(cause)

    def _interpret(self, url: str, response: httpx2.Response, content: bytes) -> dict[str, Any]:
        try:
            reply = json.loads(content)
        except (ValueError, RecursionError):
            reply = None
        status, error = response.status_code, _error_in(reply)
        if response.is_redirect:
            raise RefusedRequestError(
                url, status, "it redirects, and redirects are not followed. Give the final address."
            )
        if response.is_success:
            if not isinstance(reply, dict):
                raise _PassingError("a reply that is not a JSON object")
            if not error:
                return reply
            status = _status_of(error)
        detail = error.get("message") if isinstance(error, dict) else error
        if not (detail and isinstance(detail, str)):
            # Written again, so that the endpoint's own escapes cannot disguise the key.
            detail = json.dumps(detail or reply, ensure_ascii=False) if reply else content.decode(errors="replace")
        text = label(detail, self._key, _DETAIL_LENGTH)
        out_of_credit = isinstance(error, dict) and error.get("code") == "insufficient_quota"
        if (status in (408, 429) or status >= 500) and not out_of_credit:
            raise _PassingError(f"{status} {text}", _retry_after(response.headers.get("Retry-After")))
        raise RefusedRequestError(url, status, text)


def _error_in(reply: Any) -> Any:
    if not isinstance(reply, dict):
        return None
    # OpenRouter reports a provider's failure inside the choice.
    choices = reply.get("choices")
    inner = choices[0].get("error") if isinstance(choices, list) and choices and isinstance(choices[0], dict) else None
    return reply.get("error") or inner or (reply if reply.get("object") == "error" else None)


def _status_of(error: Any) -> int:
    if not isinstance(error, dict):
        return 500
    if isinstance(error.get("code"), int):
        return error["code"]
    return 500 if error.get("type") in (None, *_PASSING_ERROR_TYPES) else 400


def _retry_after(header: str | None) -> float | None:
    """Seconds, from either of the header's forms."""
    if not header:
        return None
    try:
        seconds = float(header)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return None
    return None if math.isnan(seconds) else max(0.0, seconds)
