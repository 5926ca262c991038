"""Answers of a word or a phrase."""

import re

from evaluation.answers.asides import is_aside
from evaluation.answers.conclusions import last_boxes
from evaluation.answers.courtesy import is_pleasantry
from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, unwrap, without_text_commands
from evaluation.answers.replies import read_reply

_LABEL = re.compile(
    rf"{ANSWER_WORD}(?i: to (?:the|this|your) question)?[ *]{{0,4}}"
    rf"(?:{ANSWER_VERB}(?:\*{{0,2}} ?[:：])?|[:：])(?:\*\*(?=\s))?"
    rf"|^[#* ]{{1,8}}(?i:final )?{ANSWER_WORD}\**$|\A\*{{0,2}}A:(?:\*\*)?(?=\s)",
    re.MULTILINE,
)
# "The answer is found in the second paragraph" says where the answer is, and does not give it.
_REMARK = re.compile(r"(?:based|found|taken|stated|given|mentioned|clear|not (?:in|\w+ed))\b")
_FENCE = re.compile(r"```\w*")
_NAMES_THE_WORD = re.compile(
    r"(?i)\W*(?:the |my )?(?:(?:(?:next|missing|last|final|correct) )+\w+|answer|word)\b[^.:\n]{0,60}?"
    r"(?:\b(?:is|would be)\b|:)"
)
_WORD = re.compile(r"-?\d+(?:[.,]\d+)*\w*|[^\W_]+(?:['’-][^\W_]+)*")
_BOLD = re.compile(r"(?<!\w)\*\*(?=\S)([^*]+)\*\*")
_OPENING_SPAN = re.compile(r"(\*\*[^*]+\*\*|\"[^\"]+\"|“[^”]+”)(?=[.,;]| \(| [-–—] | because| as | since)")
_EXPLANATION = re.compile(r",? (?:because|since) |, (?:which|as) |(?<=\.) (?=[A-Z])")
_NEXT_SENTENCE = re.compile(r"(?<=\.) (?=(?:It|This|That|The|They|He|She|In|However)\b)")
_ABBREVIATION = re.compile(r"(?:\b[A-Za-z]\.[A-Za-z]|\w [A-Z]|\b(?:Mrs?|Ms|Dr|St|Mt|Jr|Sr|Inc|Ltd|Co|Bros|vs)|\.)\.$")
# No short answer is longer, and the limit keeps a looping reply quick to read.
_REACH = 2000
_LABELS_READ = 20


def short_answer(text: str) -> str | None:
    """The last stated answer, or else the first sentence or its only bold part. Labels and markup are removed."""
    return read_reply(text, _short_answer)


def first_word(text: str) -> str | None:
    """The word or number that a reply opens with or sets in bold, after any greeting and "The next word is"."""
    return read_reply(text, _first_word)


def _first_word(reply: str) -> str | None:
    line = _first_line(reply)
    line = line[label.end() :] if (label := _NAMES_THE_WORD.match(line)) else line
    emphasised = _BOLD.findall(line)
    word = _WORD.search(emphasised[0] if len(emphasised) == 1 else line) or _WORD.search(reply)
    return word[0] if word else None


def _short_answer(reply: str) -> str | None:
    reply = without_text_commands(reply)
    if boxes := last_boxes(reply):
        return _bare(boxes[-1].text)
    for label in reversed(list(_LABEL.finditer(reply))[-_LABELS_READ:]):
        line = _first_line(reply[label.end() :])
        if not (_REMARK.match(line) or is_aside(label)) and (answer := _bare(_without_explanation(line))):
            return answer
        if not line and label.start() < len("The final "):
            return None
    line = _first_line(reply)
    emphasised = _BOLD.findall(line)
    return _bare(emphasised[0] if len(emphasised) == 1 else _before(_NEXT_SENTENCE, line))


def _first_line(text: str) -> str:
    """The first line that is neither a lead-in nor the question restated. If all are, the very first line."""
    lines = [line.strip() for line in text.lstrip()[:_REACH].splitlines() if line.strip()]
    for line in lines:
        if not (line.rstrip("*").endswith((":", "：", "?")) or is_pleasantry(line) or _FENCE.fullmatch(line)):
            return line
    return lines[0] if lines else ""


def _without_explanation(line: str) -> str:
    if span := _OPENING_SPAN.match(line):
        return span[1]
    return _before(_EXPLANATION, line)


def _before(marks: re.Pattern[str], line: str) -> str:
    for mark in marks.finditer(line):
        before = line[: mark.start()]
        if not (_ABBREVIATION.search(before) or re.fullmatch(r"[A-Z]\.", before)):
            return before
    return line


def _bare(line: str) -> str | None:
    line = _BOLD.sub(r"\1", line).strip()
    # Bold that began before the label leaves half a pair.
    line = re.sub(r"^\*\*|\*\*(?=\.?$)", "", line) if line.count("**") == 1 else line
    return _without_full_stop(unwrap(_without_full_stop(line))) or None


def _without_full_stop(line: str) -> str:
    return line[:-1].rstrip() if line.endswith((".", "。", "।")) and not _ABBREVIATION.search(line) else line
