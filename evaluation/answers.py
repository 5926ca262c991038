"""Find the answer in what a model wrote."""

import re
from collections.abc import Sequence

_REASONING_OPEN = re.compile(r"<(?:think|thinking|reasoning)>|\[THINK\]")
_REASONING_CLOSE = re.compile(r"</(?:think|thinking|reasoning)>|\[/THINK\]")
_MARKUP = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|[*_`$]")
_ANSWER_LABEL = r"(?i:\banswer\b(?:\s+(?:is|would be|should be|must be|will be))?|\b(?:choice|option)\s+is)"
# "A" and "I" start sentences, so a following word makes them a word rather than a letter.
_ARTICLE_USE = re.compile(r"A[ \t]+(?!(?:is|and|or|because|since|as|seems|would)\b)[a-z]|I(?:['’]|[ \t]+(?!is\b)[a-z])")
_NUMBER = r"(?<![\d.])(\d{1,3}(?:\.\d+)?|\.\d+)"
_NEGATION = re.compile(r"(?i:\bnot|n['’]t)\s+(?i:option\s+)?\(?$")


def opens_reasoning(prompt: str) -> bool:
    """Whether the prompt ends by opening a reasoning block, as some chat templates do."""
    return any(not prompt[tag.end() :].strip() for tag in _REASONING_OPEN.finditer(prompt))


def strip_reasoning(text: str, *, opened: bool = False) -> str | None:
    """What follows the reasoning block, or None if it never closes. `opened`: the prompt opened it."""
    if closing := _REASONING_CLOSE.search(text):
        return text[closing.end() :].lstrip()
    return None if opened or _REASONING_OPEN.match(text.lstrip()) else text


def cut_at_stop(text: str, stop: Sequence[str]) -> str:
    """The text before the earliest stop string."""
    return text[: min((text.find(mark) for mark in stop if mark in text), default=len(text))]


def first_word(text: str) -> str | None:
    """The first word or number, without the punctuation or markup around it or an "Answer:" before it."""
    text = re.sub(r"^\W*answer\W*?:", "", text, flags=re.IGNORECASE)
    match = re.search(r"-?\d+(?:[.,]\d+)*\w*|[^\W_]+(?:['’-][^\W_]+)*", text)
    return match[0] if match else None


def extract_choice(text: str, letters: str = "ABCD") -> str | None:
    """The option letter that a reply settles on, or None if it names none or hedges between several.

    The last stated answer wins, then a letter that opens the reply, then the only letter mentioned.
    """
    reply = _MARKUP.sub("", strip_reasoning(text) or "").strip()
    letter = f"(?i:([{re.escape(letters)}]))(?![^\\W_])"
    stated = rf"(?:{_ANSWER_LABEL}|\\boxed)[\s:：=\-\"'(\[{{>]*(?i:option\s+|letter\s+)?\(?{letter}"
    for match in reversed(list(re.finditer(stated, reply))):
        if _is_letter(reply, match.start(1)):
            hedged = re.match(rf"\)?\s*(?:or|/)\s*\(?{letter}", reply[match.end() :])
            return None if hedged else match[1].upper()
    if alone := re.fullmatch(rf"[(\[]?{letter}[.):\]\s]*", reply.partition("\n")[0]):
        return alone[1].upper()
    # One labelled line is an answer. Several are the options, copied out.
    labelled = list(re.finditer(rf"^[(\[]?{letter}[.):\]](?!\w)", reply, flags=re.MULTILINE))
    if len(labelled) == 1 and labelled[0].start() == 0:
        return labelled[0][1].upper()
    mentioned = {
        match[1]
        for match in re.finditer(rf"(?<![\w'’-]){letter}(?!-\w)", reply)
        if match[1].isupper()
        and _is_letter(reply, match.start())
        and not _NEGATION.search(reply[max(0, match.start() - 20) : match.start()])
    }
    return mentioned.pop() if len(mentioned) == 1 else None


def find_option(text: str, options: Sequence[str]) -> int | None:
    """The index of the only option that a reply spells out."""
    found = [
        index
        for index, option in enumerate(options)
        if (words := option.strip(" .")) and re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE)
    ]
    return found[0] if len(found) == 1 else None


def extract_confidence(text: str) -> float | None:
    """A stated confidence from 0 to 1: "85%", "85", "0.85" or "8.5 out of 10"."""
    reply = _MARKUP.sub("", text).strip()
    if percent := re.search(rf"{_NUMBER}\s*(?:%|per ?cent)", reply):
        value = float(percent[1]) / 100
    elif ratio := re.search(rf"{_NUMBER}\s*(?:/|out of)\s*(100|10|5)\b", reply):
        value = float(ratio[1]) / float(ratio[2])
    # A number inside a sentence is more often about something else.
    elif bare := re.fullmatch(rf"(?i:confidence\W*)?{_NUMBER}\.?", reply.partition("\n")[0]):
        value = float(bare[1]) / (1 if "." in bare[1] and float(bare[1]) <= 1 else 100)
    else:
        return None
    return value if value <= 1 else None


def _is_letter(reply: str, position: int) -> bool:
    rest = reply[position : position + 20]
    return not _ARTICLE_USE.match(rest[0].upper() + rest[1:])
