"""What a file's columns hold, and the vote that one of its rows gives."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from evaluation.answers.style import Style, style_of
from evaluation.data.questions.text import folded, quoted, tidy, unless_dash
from evaluation.errors import DataError

Outcome = Literal["left", "right", "tie", "both_bad"]
# The left model's share of the win.
SHARES: dict[str, float] = {"left": 1, "right": 0, "tie": 0.5, "both_bad": 0.5}
LONGEST_NAME = 200
# Names are compared without case, spaces or punctuation. An earlier one wins.
_NAMES = {
    "left": "modela leftmodel modelleft left model1 firstmodel systema a modelx",
    "right": "modelb rightmodel modelright right model2 secondmodel systemb b modely",
    "winner": "winner winningmodel preferred preference better vote choice verdict outcome result label",
    "loser": "loser losingmodel",
    "voter": "voter voterid worker workerid judge rater raterid annotator annotatorid reviewer user userid",
    "prompt": "prompt question promptid questionid instruction",
    "left reply": "replya responsea answera outputa leftreply leftresponse conversationa",
    "right reply": "replyb responseb answerb outputb rightreply rightresponse conversationb",
}
# Only Arena's own files have these.
_FLAGS: dict[str, Outcome] = {"winnermodela": "left", "winnermodelb": "right", "winnertie": "tie"}
_IS_BLIND, _COUNTS = "anony", "convmetadata"
FIELDS = tuple(_NAMES)
HOW_TO_NAME = "Name them model A, model B and winner, or say which they are with --column FIELD=HEADER."
_SPELLINGS: dict[Outcome, str] = {
    "left": f"{_NAMES['left']} first 1 10 aisbetter abetter awins leftisbetter {_NAMES['left reply']}",
    "right": f"{_NAMES['right']} second 2 20 bisbetter bbetter bwins rightisbetter {_NAMES['right reply']}",
    "tie": "tie tied draw equal same both bothgood tiebothgood 05",
    "both_bad": "bothbad tiebothbad botharebad neither",
}
_OUTCOMES = {spelling: outcome for outcome, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_NUMBERS = {"1", "1.0", "1,0", "2", "2.0", "2,0", "0.5", "0,5"}
# These would act on a terminal, or turn the text around a name.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Vote(NamedTuple):
    left: str
    right: str
    outcome: Outcome
    # These two are labels, which say only what belongs together. They are empty if unknown.
    prompt: str = ""
    voter: str = ""
    styles: tuple[Style, Style] | None = None


class NoVoteError(Exception):
    """The row is sound, and is left out. The message completes "Rows that"."""


@lru_cache(maxsize=4096)
def key_of(name: str) -> str:
    return re.sub(r"[\W_]", "", folded(name[:100]))


def field_called(given: str) -> str:
    for field, names in _NAMES.items():
        if key_of(given) in (key_of(field), *names.split()):
            return field
    raise DataError(f"There is no field {quoted(given)}. Choose from: {', '.join(FIELDS)}.")


def columns_in(names: Sequence[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """The positions of the columns that could hold each field. `named` has the user's own choice for some fields."""
    keys, taken = list(map(key_of, names)), set(map(key_of, named.values()))
    wanted = {field: [key for key in known.split() if key not in taken] for field, known in _NAMES.items()}
    wanted |= {key: [key] for key in (*_FLAGS, _IS_BLIND, _COUNTS)} | {field: [key_of(named[field])] for field in named}
    best = {field: next((key for key in options if key in keys), None) for field, options in wanted.items()}
    return {field: [at for at, key in enumerate(keys) if key == name] for field, name in best.items() if name}


def lacking(columns: Iterable[str], named: Iterable[str] = ()) -> list[str]:
    """The fields without which there is no vote, or which the user named, and that no column holds."""
    has = set(columns)
    has |= {"winner"} if _FLAGS.keys() <= has else {"left", "right"} if {"winner", "loser"} <= has else set()
    return [field for field in dict.fromkeys(("left", "right", "winner", *named)) if field not in has]


def vote_of(cells: Mapping[str, Any]) -> Vote:
    """`cells` has a value for each field that has a column."""
    if _IS_BLIND in cells and _text(cells, _IS_BLIND).lower() in ("false", "0"):
        raise NoVoteError("were cast with the names in view")
    has_sides = "left" in cells and "right" in cells
    left, right = (" ".join(_text(cells, side).split()) for side in (FIELDS[:2] if has_sides else FIELDS[2:4]))
    if not (left or right):
        raise NoVoteError("name no model")
    if not (left and right):
        raise DataError("only one model is named, and a vote needs two.")
    if max(len(left), len(right)) > LONGEST_NAME or _CONTROL.search(left + right):
        raise DataError(f"a model's name is not printable text of at most {LONGEST_NAME} characters.")
    if folded(left) == folded(right):
        raise NoVoteError("have one model on both sides")
    outcome = _outcome(cells, left, right) if has_sides else "left"
    return Vote(left, right, outcome, _label(cells.get("prompt")), _label(cells.get("voter")), _styles(cells))


def _text(cells: Mapping[str, Any], field: str) -> str:
    return tidy(unless_dash(cells[field]), f"the {field}")


def _label(cell: object) -> str:
    """pandas writes the ids of a column that has gaps as 7.0."""
    return folded(str(unless_dash(cell) or "")).removesuffix(".0")


def _outcome(cells: Mapping[str, Any], left: str, right: str) -> Outcome:
    if _FLAGS.keys() <= cells.keys():
        marked = [outcome for key, outcome in _FLAGS.items() if _text(cells, key).lower() in ("1", "1.0", "true")]
        if len(marked) != 1:
            raise DataError("exactly one of winner_model_a, winner_model_b and winner_tie must be 1.")
        return marked[0]
    if not (winner := " ".join(_text(cells, "winner").split())):
        raise NoVoteError("have no winner")
    sides: dict[str, Outcome] = {folded(left): "left", folded(right): "right"}
    by_name = sides.get(folded(winner))
    by_word = None if key_of(winner).isdecimal() and winner not in _NUMBERS else _OUTCOMES.get(key_of(winner))
    if by_name and by_word and by_name != by_word:
        raise DataError(f"the winner {quoted(winner)} could be a side or a model's name. Write left or right.")
    if not (outcome := by_name or by_word):
        raise DataError(
            f"the winner {quoted(winner)} is not understood. Write left, right, tie, both bad, or a model's name."
        )
    return outcome


def _styles(cells: Mapping[str, Any]) -> tuple[Style, Style] | None:
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        return _counted(cells[_COUNTS], "a"), _counted(cells[_COUNTS], "b")
    if "left reply" in cells and "right reply" in cells:
        return style_of(_reply(cells["left reply"])), style_of(_reply(cells["right reply"]))
    return None


def _counted(counts: Mapping[str, Any], side: str) -> Style:
    """Arena counts tokens for length. Only the ratio of the two sides is used, so the unit does not matter."""
    kinds = (counts[f"{kind}_count_{side}"].values() for kind in ("header", "bold", "list"))
    headings, bold_spans, list_items = (sum(abs(int(count)) for count in kind) for kind in kinds)
    return abs(int(counts[f"sum_assistant_{side}_tokens"])), headings, bold_spans, list_items


def _reply(cell: object) -> str:
    """A text, a list of texts, or the assistant's part of a conversation."""
    # A CSV file holds a list as JSON, in which a line break is two other characters.
    if isinstance(cell, str) and cell.startswith(('["', '[{"')):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, dict):
        return _reply(cell.get("content", cell.get("text"))) if cell.get("role", "assistant") == "assistant" else ""
    return "\n".join(filter(None, map(_reply, cell))) if isinstance(cell, list) else str(cell or "")
