"""Take a key out of whatever an endpoint sends back."""

import json
import re
from urllib.parse import quote

HIDDEN = "[key]"
# A shorter key could be part of an honest word, so it is hidden only where it stands alone.
DISTINCTIVE_LENGTH = 8
# A shorter key could be an honest answer, such as "B" or "12".
_WORD_LENGTH = 5


def hide_key(text: str, key: str | None) -> str:
    if not key:
        return text
    for spelling in _spellings(key):
        if len(spelling) >= DISTINCTIVE_LENGTH:
            text = text.replace(spelling, HIDDEN)
        else:
            text = re.sub(rf"(?<![\w\[]){re.escape(spelling)}(?!\w)", HIDDEN, text)
    return text


def hide_key_in_answer(text: str, key: str | None) -> str:
    """As `hide_key`, but a very short key is hidden only where it is labelled as one, or scores would change."""
    if key and len(key) < _WORD_LENGTH:
        return re.sub(rf"((?i:bearer |api-key['\"]?: ?['\"]?)){re.escape(key)}(?!\w)", rf"\1{HIDDEN}", text)
    return hide_key(text, key)


def label(text: str, key: str | None, length: int) -> str:
    """One short printable line, fit for a record or a message. The cut comes last, or it could leave half a key."""
    # Far more than is kept, and far less than a whole reply.
    start = hide_key(text, key)[: 100 * length]
    printable = "".join(letter for letter in " ".join(start.split()) if letter.isprintable())
    return hide_key(printable, key)[:length]


def _spellings(key: str) -> list[str]:
    in_json = json.dumps(key)[1:-1]
    escaped = ["".join(f"\\u{ord(letter):04{case}}" for letter in key) for case in "xX"]
    spellings = dict.fromkeys([key, in_json, in_json.replace("/", "\\/"), quote(key, safe=""), *escaped])
    return sorted(spellings, key=len, reverse=True)
