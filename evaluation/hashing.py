"""Hashes and random streams that are the same in every process and on every machine."""

import hashlib
import json
import random


def digest(*parts: object) -> str:
    """SHA-256 of JSON-compatible values."""
    canonical = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def seeded(*parts: object) -> random.Random:
    """A generator of its own for each purpose, so that one draw never shifts another."""
    return random.Random(int(digest(*parts), 16))
