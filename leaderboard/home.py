"""The folder that holds a site's state, and the secrets that are generated into it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured

from evaluation.data import paths


def prepare_home() -> Path:
    home = paths.home()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(home, error) from error
    return home


def stored_secret(file: Path, entropy_bytes: int) -> str:
    """The secret in `file`, which is made on first use and readable by its owner alone."""
    try:
        if not file.exists():
            with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
                print(secrets.token_urlsafe(entropy_bytes), file=draft, flush=True)
                # A link appears whole or not at all, so processes that start together agree.
                with suppress(FileExistsError):
                    os.link(draft.name, file)
        return file.read_text().strip()
    except OSError as error:
        raise _unwritable(file.parent, error) from error


def _unwritable(home: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"Cannot use {home} ({error.strerror}). Set SEXTANT_HOME to a folder you can write to.")
