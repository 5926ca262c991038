"""The letter that a reply picks without calling it the answer. The phrases are model-written."""

import re
from collections.abc import Iterable

_NAMED = r"(?:(?i:option|choice|answer|letter) )?\(?"
_PICKS = (
    r"(?i:\b(?:is|be|it['’]s|are in|(?:points?|answer) to|match(?:es|ing)?|corresponds to|select|choose|pick|recommend"
    r"|suggest|say|want|go(?:ing)? (?:with|for)|elimination,|tl;dr:|choice\"?:)"
    r"(?: clearly| definitely| actually| probably| still)?) \"?"
)
_ENDS_CLAUSE = r"(?=[)\"]?(?:[.;:!\n]|$|, (?![A-Z]\b|or\b)| \(| [-–—] | (?:for|because|since|here|as|instead)\b))"
# A clause with one of these only tries a letter out.
_TRIES_OUT = re.compile(
    r"(?i)(?:\b(?:tempt\w+|initially|first glance|if|might|may|could|not|some|many|wrong|trap|mistake|distractor|either"
    r"|whether)\b|n['’]t)[^.!?;,\n]*$|\bif\b[^.!?\n]*$"
)
_OPTION_LINE = r"(?m)^[^\w\n]{0,12}(?:x\] )?(?:\d[.)] )?(?:(?i:option|choice) )?\(?"
_VERDICT = r"(?:^|[-–—→:.|(\n]) ?(?:{})\b(?= ?(?:[.,!:|)\n–—-]|$))"
_APPROVED = re.compile(
    r"(?i)[✅✓✔☑]|\[x\]|" + _VERDICT.format(r"(?:this |that )?(?:is )?(?:correct|right|fits|matches)|yes|true|keep")
)
_BOLD_SPAN = re.compile(r"\*\*([^*\n]+)\*\*")
_REACH = 400


def picked_in_words(reply: str, letters: str) -> str | None:
    """As in "I'd recommend D", "The odd one out is C" and "Only E is percussion"."""
    letter = f"([{re.escape(letters)}])"
    picks = re.finditer(
        rf"{_PICKS}{_NAMED}{letter}{_ENDS_CLAUSE}|\b[Oo]nly {_NAMED}{letter}\)? (?!or\b|and\b)[a-z]"
        rf"|\b{letter}\)? (?:it is|is the most|is the one)\b|(?<=[.!] ){letter}\.$|\((?:answer|option) {letter}\)\.",
        reply,
    )
    meant = (pick for pick in picks if not _TRIES_OUT.search(reply, max(0, pick.start() - 60), pick.start()))
    return _only(pick[pick.lastindex or 0] for pick in meant)


def picked_by_verdict(reply: str, letters: str) -> str | None:
    """The one option that gets a tick or a "Correct", in a reply that goes through the options."""
    starts = list(re.finditer(rf"{_OPTION_LINE}([{re.escape(letters)}])(?=[.):\n]| [-–—→|(])", reply))
    ends = [*(start.start() for start in starts[1:]), len(reply)]
    entries = [(start[1], reply[start.start() : end][:_REACH]) for start, end in zip(starts, ends, strict=False)]
    return _only(name for name, entry in entries if _APPROVED.search(entry)) if len(entries) > 1 else None


def picked_in_bold(marked_up: str, letters: str) -> str | None:
    """The only letter in bold. It may have its option's text beside it."""
    named = rf"{_NAMED}([{re.escape(letters)}])(?:[.:)].*| \(.*)?"
    return _only(bold[1] for span in _BOLD_SPAN.findall(marked_up) if (bold := re.fullmatch(named, span)))


def _only(letters: Iterable[str]) -> str | None:
    distinct = set(letters)
    return distinct.pop() if len(distinct) == 1 else None
