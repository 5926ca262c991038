"""Where Sextant keeps its state."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    configured = os.environ.get("SEXTANT_HOME")
    return Path(configured).expanduser().resolve() if configured else platformdirs.user_data_path("sextant")
