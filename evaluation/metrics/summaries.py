"""How much of a summary is copied from its source. Each metric takes texts, or lists of tokens.

Texts are split as spaCy's English tokeniser splits them, except for its rarer special cases such as emoticons.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from evaluation.metrics.metric import metric

_QUOTES = "'\"”“`‘’„»«"
_PUNCTUATION = rf"\.\.+|[…,:;!?¿¡()\[\]{{}}<>_#*&。{_QUOTES}—–]"
_CURRENCY = "[$£€¥₹]"
_UNITS = "km|m|dm|cm|mm|nm|ha|yd|in|ft|kg|g|mg|t|lb|oz|m/s|km/h|kmh|mph|kb|KB|mb|MB|gb|GB|tb|TB|T|G|M|K|%"
_LETTER = r"[^\W\d_]"
_PREFIX = re.compile(rf"{_PUNCTUATION}|US\$|{_CURRENCY}|[§%=]|\+(?!\d)")
_SUFFIX = re.compile(
    rf"(?:['’][sS]|{_PUNCTUATION}|(?<=\d)(?:\+|{_CURRENCY}|{_UNITS})|(?<=[^A-Z./])\.|(?<=[A-Z][A-Z])\.)$"
)
_INFIX = re.compile(
    rf"(\.\.+|…|(?<=\d)[-+*^](?=[\d-])|(?<=[a-z{_QUOTES}])\.(?=[A-Z{_QUOTES}])|(?<={_LETTER}),(?={_LETTER})"
    rf"|(?<=[^\W_])(?:-{{1,3}}|[–—~:<>=/])(?={_LETTER}))"
)
_ABBREVIATIONS = (
    "Mr Mrs Ms Dr Prof St Mt Jr Gov Sen Rep Gen Rev Inc Ltd Corp Co Bros Ph.D vs e.g i.e E.g I.e a.m p.m "
    "Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Calif Fla"
).split()
_WHOLE = re.compile(rf"(?:{'|'.join(map(re.escape, _ABBREVIATIONS))}|[a-z])\.|and/or|['’][sS]")
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|[\w.-]+@[\w.-]+")
_CONTRACTION = re.compile(
    r"(?i)(ca|could|do|does|did|had|may|might|must|need|sha|should|wo|would|ai|are|is|was|were|have|has)(n['’]?t)"
    r"|(i|you|he|she|it|we|they|who|what|when|where|why|how|there|that|could|should|would|might|must)"
    r"(['’](?:m|re|ve|ll|d))|(can)(not)|(gon)(na)|(got)(ta)|(\d\d?)([ap]m|[ap]\.m\.)"
)
# Peeling marks off a longer run, one at a time, would take quadratic time.
_LONGEST_CHUNK = 100


@metric("Summary coverage", reducer="whole", higher_is_better=None)
def summarization_coverage(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    """The share of the summary's words that also occur in the source."""
    tokens = _tokens(summary)
    return sum(_fragments(_tokens(source), tokens)) / len(tokens) if tokens else 0.0


@metric("Summary density", reducer="whole", higher_is_better=None)
def summarization_density(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    """The mean length of the copied passage that a word of the summary belongs to."""
    tokens = _tokens(summary)
    return sum(length**2 for length in _fragments(_tokens(source), tokens)) / len(tokens) if tokens else 0.0


@metric("Summary compression", reducer="whole", higher_is_better=None)
def summarization_compression(source: str | Sequence[str], summary: str | Sequence[str]) -> float:
    """How many times longer the source is than the summary."""
    tokens = _tokens(summary)
    return len(_tokens(source)) / len(tokens) if tokens else 0.0


def _tokens(text: str | Sequence[str]) -> list[str]:
    return [token.lower() for token in (tokenise(text) if isinstance(text, str) else text)]


def _fragments(source: list[str], summary: list[str]) -> list[int]:
    """The lengths of the runs that the summary shares with the source, taken greedily."""
    places = defaultdict(list)
    for place, token in enumerate(source):
        places[token].append(place)
    lengths = []
    position = 0
    while position < len(summary):
        longest = resume = 0
        for start in places[summary[position]]:
            # The published algorithm resumes after each match, so it misses a run that starts inside a match.
            if start < resume:
                continue
            length, limit = 1, min(len(source) - start, len(summary) - position)
            while length < limit and source[start + length] == summary[position + length]:
                length += 1
            longest, resume = max(longest, length), start + length
        lengths.append(longest)
        position += longest or 1
    return lengths


def tokenise(text: str) -> list[str]:
    """Words and punctuation. As in spaCy, whitespace other than one space after a word is a token too."""
    tokens: list[str] = []
    for chunk in re.findall(r"\S+|\s+", text):
        if chunk.isspace():
            tokens += filter(None, [chunk.removeprefix(" ") if tokens else chunk])
        else:
            tokens += _split(chunk) if len(chunk) <= _LONGEST_CHUNK else re.findall(r"\w+|\W", chunk)
    return tokens


def _split(chunk: str) -> list[str]:
    if not chunk or _WHOLE.fullmatch(chunk):
        return [chunk] if chunk else []
    if contraction := _CONTRACTION.fullmatch(chunk):
        return [part for part in contraction.groups() if part]
    if prefix := _PREFIX.match(chunk):
        return [prefix[0], *_split(chunk[prefix.end() :])]
    if suffix := _SUFFIX.search(chunk):
        return [*_split(chunk[: suffix.start()]), suffix[0]]
    return [chunk] if _ADDRESS.fullmatch(chunk) else [part for part in _INFIX.split(chunk) if part]
