"""The final answer of a reply that first works aloud, and may restate the question or try other answers on the way."""

import re
from dataclasses import dataclass

from evaluation.answers.asides import is_aside
from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, without_text_commands

# A final answer comes at the end, and the limit keeps a looping reply quick to read.
READ_CHARACTERS = 50_000
LONGEST_ANSWER = 1_000
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)\s*(?:\{|(?<=\s)([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
_LABEL = re.compile(
    rf"{ANSWER_WORD}(?i: to (?:the|this|your) \w+)?[ *_]{{0,4}}(?:{ANSWER_VERB}(?:[ *_]{{0,3}}[:：])?|[:：])"
    rf"|^[#* ]{{0,8}}(?:[^\w\s] ?)?(?i:final )?{ANSWER_WORD}\**$",
    re.MULTILINE,
)
# These could open an answer in words, but after working they describe the result.
_REMARK = re.compile(
    r"(?i)(?:consistent|reasonable|(?:indeed )?(?:correct|right)|valid|unique|in (?:the|lowest|simplest)"
    r"|an integer (?:from|between)|not something)\b"
)
_OPENS_LINE = re.compile(r"(?i)[^\w\n]*(?:(?:the|my) )?(?:final )?")
_REVISION = re.compile(r"(?i)\b(?:wait|actually|oops|mistake|correct\w*|instead|so|therefore|thus|hence|final\w*)\b")
_DISPLAY = re.compile(r"\$\$.+?\$\$|\\\[.+?\\\]", re.DOTALL)
_LIST = re.compile(r"(?:[-*•] .+(?:\n|$)){2,}")
_FENCE = re.compile(r"```\w*\n")
_JOINED = re.compile(r"(?:[\s$*,;]|\\[()\[\], ]|\\q?quad|\b(?:and|or|maybe|perhaps|possibly)\b|\b[a-z](?:_\w)? ?=)*")
_LONGEST_JOIN = 60
_MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Stated:
    """An answer, and where the words or the box that mark it start and end."""

    text: str
    start: int
    end: int


def last_boxes(reply: str) -> list[Stated]:
    r"""The last few \boxed{...} that close and hold something, however deeply their braces nest."""
    boxes = (_box(opening) for opening in list(_BOX.finditer(reply))[-_MOST_CANDIDATES:])
    return [box for box in boxes if box and box.text]


def last_labelled(reply: str) -> Stated | None:
    """The line, list or displayed formula that follows the last "The answer is", "Answer:" or such a heading."""
    stated = list(filter(None, map(_labelled, list(_LABEL.finditer(reply))[-_MOST_CANDIDATES:])))
    formal = next((answer for answer in reversed(stated) if _is_answer_line(answer, reply)), None)
    # Prose after an answer's own line, such as "I hope this answer is helpful", does not take it back.
    while formal and stated[-1] is not formal and stated[-1].text[0].islower():
        if _REVISION.search(reply, formal.end + len(formal.text), stated[-1].start):
            break
        stated.pop()
    return stated[-1] if stated else None


def last_row(parts: list[Stated], text: str) -> str:
    """The last answer and those that stand side by side with it, as one list."""
    row = [parts[-1]]
    for part in reversed(parts[:-1]):
        gap = text[part.end : row[0].start]
        if part.end > row[0].start or len(gap) > _LONGEST_JOIN or not _are_joined(gap):
            break
        row.insert(0, part)
    return ", ".join(dict.fromkeys(part.text for part in row))


def _are_joined(gap: str) -> bool:
    # Formulas on lines of their own, with no word between them, are steps.
    return bool(_JOINED.fullmatch(without_text_commands(gap)) and ("\n" not in gap or re.search("and|or", gap)))


def _labelled(label: re.Match[str]) -> Stated | None:
    following = _FENCE.sub("", label.string[label.end() : label.end() + LONGEST_ANSWER])
    following = re.sub(r"^(?:\*\*|__)?\s+(?:>\s+)?", "", following)
    if items := _LIST.match(following):
        following = ", ".join(item[2:].strip() for item in items[0].splitlines())
    display = _DISPLAY.match(following)
    line = (display[0] if display else following.partition("\n")[0]).strip()
    is_remark = _REMARK.match(line) and not label[0].endswith(":") and " " in line
    return Stated(line, *label.span()) if line.strip("*_") and not (is_remark or is_aside(label)) else None


def _is_answer_line(answer: Stated, reply: str) -> bool:
    line_start = reply.rfind("\n", 0, answer.start) + 1
    return reply[answer.end - 1] == ":" and bool(_OPENS_LINE.fullmatch(reply, line_start, answer.start))


def _box(opening: re.Match[str]) -> Stated | None:
    if opening[1]:
        return Stated(opening[1], *opening.span())
    depth = 1
    for brace in _BRACE.finditer(opening.string, opening.end(), opening.end() + LONGEST_ANSWER):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return Stated(opening.string[opening.end() : brace.start()].strip(), opening.start(), brace.end())
    return None
