"""Which of several options a reply picks."""

import re
from collections.abc import Sequence

from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, UNSPACED, without_emphasis
from evaluation.answers.phrases import short_answer
from evaluation.answers.replies import read_reply

_LABEL = (
    rf"{ANSWER_WORD}(?i: to (?:the|this|your) question)?(?:\s*{ANSWER_VERB})?"
    r"|(?i:\b(?:choice|option)\s+is|\b(?:correct|best) (?:choice|option):|\bI(?: would|['’]d)? (?:choose|pick|go with))"
    r"|\\boxed"
)
_WORD_CHARACTER = rf"[^\W_{UNSPACED}]"
# "A" and "I" start sentences, so a following word makes them a word rather than a letter.
_ARTICLE_USE = re.compile(r"A[ \t]+(?!(?:is|and|or|because|since|as|seems|would)\b)[a-z]|I(?:['’]|[ \t]+(?!is\b)[a-z])")
_NEGATION = re.compile(r"(?i:\bnot|n['’]t|\bneither|\bnor|\brather than)\s+(?i:option\s+|an?\s+)?[(\"']?$")
_PART_OF_A_NAME = re.compile(r"(?i:\b(?:vitamin|hepatitis|type|group|plan) |°|\b[a-z]\.)$")
_REJECTED = re.compile(r"[)\"']? (?:is|would be) (?:wrong|incorrect|not\b)")
_APPROVED = r"\)? is (?:the )?(?:correct|right|best)\b"
# In phrases such as "there is no sign of it" and "maybe later", these words are not answers.
_FUNCTION_WORDS = {"no", "maybe", "none", "neither", "both", "all"}
_RUNS_ON = re.compile(r" (?!or\b|and\b|because\b|is\b)\w")


def extract_choice(text: str, letters: str = "ABCD") -> str | None:
    """The option letter that a reply settles on, or None if it names none or hedges between several.

    The last stated answer wins, then a letter that opens the reply, then the only letter mentioned.
    """
    return read_reply(text, lambda reply: _letter(without_emphasis(reply), letters))


def find_option(text: str, options: Sequence[str]) -> int | None:
    """The index of the option that a reply states or opens with, or else of the only option that it mentions."""
    return read_reply(text, lambda reply: _option(reply, options))


def _letter(reply: str, letters: str) -> str | None:
    letter = f"(?ai:([{re.escape(letters)}]))(?!{_WORD_CHARACTER})"
    stated = rf"(?:{_LABEL})[\s:：=\-\"'(（\[{{>\\]*(?i:option\s+|letter\s+|choice\s+)?\(?{letter}"
    for match in reversed(list(re.finditer(stated, reply))):
        if _is_letter(reply, match.start(1)):
            hedged = re.match(rf"\)?\s*(?:(?:or|/)\s*\(?{letter}|(?:,|and) \(?{letter}(?! \w))", reply[match.end() :])
            return None if hedged else match[1].upper()
    if alone := re.fullmatch(rf"[(\[]?{letter}[.):\]\s]*", reply.partition("\n")[0]):
        return alone[1].upper()
    # A labelled first line is an answer, unless it starts a copy of the options.
    labelled = list(re.finditer(rf"^[(\[]?{letter}[.):\]](?!\w)", reply, flags=re.MULTILINE))
    copied = [match[1].upper() for match in labelled[:2]] == list(letters[:2])
    copied = copied or bool(re.match(r"A\. [^\n]{1,200}? B\. ", reply))
    if labelled and labelled[0].start() == 0 and not copied and _is_letter(reply, labelled[0].start(1)):
        return labelled[0][1].upper()
    mentions = [
        match
        for match in re.finditer(rf"(?<!{_WORD_CHARACTER})(?<!['’-]){letter}(?![-.]\w|[+#])", reply)
        if match[1].isupper() and _is_letter(reply, match.start()) and not _follows(_NEGATION, reply, match.start())
        if not _follows(_PART_OF_A_NAME, reply, match.start())
    ]
    approved = [match for match in mentions if re.match(_APPROVED, reply[match.end() : match.end() + 30])]
    named = {match[1] for match in approved or mentions}
    return named.pop() if len(named) == 1 else None


def _is_letter(reply: str, position: int) -> bool:
    """Whether the character at `position` names an option, and the reply does not go on to reject that option."""
    rest = reply[position : position + 30]
    return not _ARTICLE_USE.match(rest[0].upper() + rest[1:]) and not _REJECTED.match(rest, 1)


def _follows(pattern: re.Pattern[str], reply: str, position: int) -> bool:
    return bool(pattern.search(reply, max(0, position - 25), position))


def _option(reply: str, options: Sequence[str]) -> int | None:
    # Options may differ only in case or in signs that look like markup, so the text is first tried as it is.
    verbatim = [index for index, option in enumerate(options) if reply and option.strip(" .") == reply.strip(" .")]
    if len(verbatim) == 1:
        return verbatim[0]
    spellings = [_plain(option).strip(" .。") for option in options]
    answer, whole = _plain(short_answer(reply) or ""), _plain(reply)
    lines = {_plain(line).strip(" .-") for line in reply.splitlines()[: len(options) + 2]}
    if len(options) > 1 and lines.issuperset(spellings) and "answer" not in whole:
        return None
    in_answer = _mentions(answer, spellings)
    if in_answer and in_answer[0][0] == 0:
        _, end, index = in_answer[0]
        listed = len(in_answer) > 1 and re.fullmatch(r"[ ,/]*(?:or|and)? ?", answer[end : in_answer[1][0]])
        if not listed and re.match(r"$|[.,;:!]| ?[-–—(]| because", answer[end:]):
            return index
    named = {index for _, _, index in _mentions(whole, spellings)}
    return named.pop() if len(named) == 1 else None


def _mentions(text: str, options: Sequence[str]) -> list[tuple[int, int, int]]:
    """The start, end and index of each option that is affirmed, and is not just part of a longer option."""
    spellings = "|".join(re.escape(option) for option in sorted(filter(None, options), key=len, reverse=True))
    whole_words = rf"(?<!{_WORD_CHARACTER})(?<!-)(?<!\d[.,])(?:{spellings})(?!{_WORD_CHARACTER}|-\w|[.,]\d)"
    return [
        (*match.span(), index)
        for match in (re.finditer(whole_words, text) if spellings else ())
        if not _follows(_NEGATION, text, match.start()) and not _REJECTED.match(text, match.end())
        if not (match[0] in _FUNCTION_WORDS and _RUNS_ON.match(text, match.end()))
        for index, option in enumerate(options)
        if option == match[0]
    ]


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", without_emphasis(text).lower().replace("’", "'"))
