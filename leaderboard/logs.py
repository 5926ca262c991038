"""Logs as one JSON object a line."""

import json
import logging
import logging.config
import sys
import threading
from datetime import UTC, datetime
from types import TracebackType
from typing import Any

# A record's other attributes came from `extra`. Django's `request` is left out, because it would show the query.
_NOT_EXTRA = {*vars(logging.makeLogRecord({})), "message", "asctime", "request"}


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        extra = {name: value for name, value in vars(record).items() if name not in _NOT_EXTRA and name not in entry}
        return json.dumps(entry | extra, default=str)


def configure(config: dict[str, Any]) -> None:
    logging.config.dictConfig(config)
    if config["handlers"]["console"]["formatter"] == "json":
        # Python would write these straight to standard error.
        logging.captureWarnings(True)
        sys.excepthook = _log_crash
        threading.excepthook = lambda crash: _log_crash(crash.exc_type, crash.exc_value, crash.exc_traceback)


def _log_crash(kind: type[BaseException], error: BaseException | None, _: TracebackType | None) -> None:
    if kind is not SystemExit:
        logging.getLogger("leaderboard").critical("Uncaught %s", kind.__name__, exc_info=error)
