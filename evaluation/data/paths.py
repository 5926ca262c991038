"""Where Sextant keeps its state."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    configured = os.environ.get("SEXTANT_HOME")
    return expanded(configured).resolve() if configured else platformdirs.user_data_path("sextant")


def expanded(path: str | Path) -> Path:
    """With ~ for the home folder. `Path.expanduser` would raise for a slip such as ~models."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
