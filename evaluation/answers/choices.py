"""Which of several options a reply picks."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from evaluation.answers.asides import is_aside
from evaluation.answers.implied_choices import picked_by_verdict, picked_in_bold, picked_in_words
from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD, UNSPACED, without_emphasis
from evaluation.answers.phrases import short_answer
from evaluation.answers.replies import read_reply

_LABEL = (
    rf"{ANSWER_WORD}(?i: to (?:the|this|your) question)?(?:\s*{ANSWER_VERB})?"
    r"|(?i:\b(?:choice|option)\s+is|\b(?:correct|best) (?:choice|option):|\bI(?: would|['’]d)? (?:choose|pick|go with))"
    r"|[选選]择?"
)
_BEFORE_LETTER = (
    r"[\s:：=\-–—\"'(（「\[{>\\]*(?:(?:the|la|a|die) (?=[A-Z]\b|[ol]))?"
    r"(?i:(?:option|letter|choice|opción|opção|opzione|letra|lettre|вариант)\s+|选项)?\(?"
)
# Korean joins a verb or a particle to the word before it.
_WORD_CHARACTER = rf"[^\W_{UNSPACED}\uac00-\ud7af]"
_CONCLUSION = (
    r"(?i:\b(?:leav(?:es|ing)(?: us with)?|left with|so|therefore|thus|hence|must be|has to be),?"
    r"(?: only| just| it['’]s| it is)?(?: option)?) \(?"
)
_LETTERS = r"(?:[Oo]ptions? )?\(?\b[A-Z]\b\)?(?:(?:, |,? (?:and|or|nor) |/)\(?[A-Z]\b\)?){0,25}"
_RULED_OUT = re.compile(
    rf"(?i:\brul(?:es?|ed|ing) out|\b(?:eliminat|exclud)(?:es?|ed|ing)|\b(?:discard|reject)(?:s|ed|ing)?"
    rf"|(?:\bnot|n['’]t|\bcannot)(?: be)?|\bneither) (?:both )?{_LETTERS}"
    rf"|{_LETTERS} (?:is|are|can be|would be)(?: all| both| also| clearly)? "
    r"(?:wrong|incorrect|false|out\b|ruled out|eliminated|excluded)"
)
# "A" and "I" start sentences, so a following word makes them a word rather than a letter.
_ARTICLE_USE = re.compile(r"A[ \t]+(?!(?:is|and|or|because|since|as|seems|would)\b)[a-z]|I(?:['’]|[ \t]+(?!is\b)[a-z])")
_NEGATION = re.compile(r"(?i:\bnot|n['’]t|\bneither|\bnor|\brather than)\s+(?i:option\s+|an?\s+)?[(\"']?$")
_PART_OF_A_NAME = re.compile(r"(?i:\b(?:vitamin|hepatitis|type|group|plan|angle|point) |°|\b[a-z]\.|\d )$")
_OTHER_PEOPLE = re.compile(r"(?i)\b(?:many|some|students|people|often) $")
_REJECTED = re.compile(r"[)\"']? (?:is|would be) (?:wrong|incorrect|not\b)")
_APPROVED = r"\)? (?:is (?:the )?(?:correct|right|best|answer|only one)|remains|is left)\b"
# In phrases such as "there is no sign of it" and "maybe later", these words are not answers.
_FUNCTION_WORDS = {"no", "maybe", "none", "neither", "both", "all"}
_RUNS_ON = re.compile(r" (?!or\b|and\b|because\b|is\b)\w")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?]) |\n+")
_DRAWS_CONCLUSION = re.compile(r"\b(?:so|therefore|thus|hence)\b(?!.*\b(?:not|if)\b)")
_EMPHASISED = re.compile(r"(\*{1,2}|`)([^*`\n]+)\1")
_IN_DOUBT = re.compile(r"\b(?:depends?|either|maybe|wait|actually|however|but|if|could|might|sure)\b")
# The limit keeps a looping reply quick to read.
_STATEMENTS_READ = 50


def extract_choice(text: str, letters: str = "ABCD") -> str | None:
    """The option letter that a reply settles on, or None if it names none or hedges between several.

    The last stated answer wins, then a letter that opens or closes the reply, then one that it singles out.
    """
    return read_reply(text, lambda reply: _letter(normalize("NFKC", reply), letters))


def find_option(text: str, options: Sequence[str]) -> int | None:
    """The index of the option that a reply states or opens with, or else of the only option that it mentions."""
    return read_reply(text, lambda reply: _option(reply, options))


def _letter(marked_up: str, letters: str) -> str | None:
    reply = without_emphasis(marked_up.replace("_answer", " answer"))
    letter = f"(?ai:([{re.escape(letters)}]))(?!{_WORD_CHARACTER})"
    # A box with a formula in it, such as "B = 2I", names no option.
    boxed = rf"\\boxed[\s{{(]*{letter}(?=[.:)]| ?\}})"
    statements = list(re.finditer(rf"(?:{_LABEL}){_BEFORE_LETTER}{letter}|{boxed}", reply))[-_STATEMENTS_READ:]
    # A small letter in a box is more often a variable, so it counts only where nothing else is stated.
    for match in sorted(statements, key=lambda match: ((match[2] or "").islower(), -match.start())):
        group = 1 if match[1] else 2
        if _is_letter(reply, match.start(group)) and not is_aside(match) and not _only_names(match):
            following = reply[match.end() : match.end() + 30]
            hedged = re.match(rf"\)?\s*(?:(?:or|/)\s*\(?{letter}|(?:, |and |、)\(?{letter}(?! \w))", following)
            return None if hedged else match[group].upper()
    return _on_its_own_line(reply, letter, letters) or _unstated(reply, marked_up, letter, letters)


def _only_names(statement: re.Match[str]) -> bool:
    """Whether it talks about an option without choosing it, as "many students answer C" does."""
    if not re.fullmatch(r"(?i)answer (?:choice )?\(?[a-z]", statement[0]):
        return False
    following = statement.string[statement.end() : statement.end() + 30]
    is_subject = re.match(r" (?!because|since)[a-z]", following) and not re.match(_APPROVED, following)
    return bool(is_subject) or _follows(_OTHER_PEOPLE, statement.string, statement.start())


def _on_its_own_line(reply: str, letter: str, letters: str) -> str | None:
    """A letter that opens or closes the reply, alone or as the label of its option."""
    lines = [line.strip() for line in reply.splitlines() if line.strip()]
    lines = lines[1:] if len(lines) > 1 and lines[0].endswith(":") else lines
    for line in lines[:1] + lines[-1:]:
        if alone := re.fullmatch(rf"[(\[]?{letter}(?:[.):\]\s]*| \([^()]+\)\.)", line):
            return alone[1].upper()
    labels = [re.match(rf"[(\[]?{letter}[.):\]](?!\w)", line) for line in lines]
    named = [label[1].upper() for label in labels if label]
    # Labelled lines that run through the options copy or discuss them.
    if named[:2] == list(letters[:2]) or re.match(r"A\. [^\n]{1,200}? B\. ", reply):
        labels = labels[-1:] if named and named[-1] in named[:-1] else []
    elif len(named) > 1:
        labels = labels[:1]
    ends = (label for label in labels[:1] + labels[-1:] if label and _is_letter(label.string, label.start(1)))
    return next((label[1].upper() for label in ends), None)


def _unstated(reply: str, marked_up: str, letter: str, letters: str) -> str | None:
    """The letter that the reply concludes with, approves or singles out, or else the only one not ruled out."""
    rejected = {name for span in _RULED_OUT.findall(reply) for name in re.findall(r"\b[A-Z]\b", span)}
    mentions = [
        match
        for match in re.finditer(rf"(?<!{_WORD_CHARACTER})(?<!['’-]){letter}(?![-.]\w|[+#]| ?=)", reply)
        if match[1].isupper() and _is_letter(reply, match.start()) and not _follows(_NEGATION, reply, match.start())
        if not _follows(_PART_OF_A_NAME, reply, match.start())
    ]
    concluded = re.findall(
        rf"{_CONCLUSION}{letter}\)?(?:[.!]|$| as the| is (?:the|correct|right))", reply, re.MULTILINE
    )
    if concluded and concluded[-1].isupper():
        return concluded[-1]
    approved = {match[1] for match in mentions if re.match(_APPROVED, reply[match.end() : match.end() + 30])}
    implied = picked_in_words(reply, letters) or picked_by_verdict(reply, letters) or picked_in_bold(marked_up, letters)
    if implied and not approved and implied in {match[1] for match in mentions} - rejected:
        return implied
    named = approved or {match[1] for match in mentions} - rejected
    if not named and len(rejected) > 1:
        named = set(letters) - rejected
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
    # "Top right" is also written with a hyphen.
    for spelling in spellings:
        whole = whole.replace(spelling.replace(" ", "-"), spelling)
    closing_bold = re.search(r"\b(?:so|therefore|thus),? \*\*([^*]+)\*\*\W*$", reply[-200:], re.IGNORECASE)
    concluded = _mentions(_plain(closing_bold[1]), spellings) if closing_bold else []
    named = {index for _, _, index in concluded or _mentions(whole, spellings)}
    return named.pop() if len(named) == 1 else _singled_out(reply, spellings) if named else None


def _singled_out(reply: str, spellings: Sequence[str]) -> int | None:
    """Of several options that a reply names, the one in its conclusion, its emphasis or its opening statement."""
    whole = _plain(reply)
    sentences = _SENTENCE_BREAK.split(whole)
    conclusion = _DRAWS_CONCLUSION.search(sentences[-1])
    emphasised = {_plain(span).strip(" .") for _, span in _EMPHASISED.findall(reply)}.intersection(spellings)
    if conclusion and len(found := _mentions(sentences[-1][conclusion.end() :], spellings)) == 1:
        return found[0][2]
    if len(emphasised) == 1 and _mentions(whole, list(emphasised)):
        return spellings.index(emphasised.pop())
    opening = [] if _IN_DOUBT.search(whole) or conclusion else _mentions(sentences[0], spellings)
    # An option at the start of the sentence is as likely to be its topic.
    is_predicate = len(opening) == 1 and opening[0][0] > 4 and re.match(r"[.!]?$|,", sentences[0][opening[0][1] :])
    return opening[0][2] if is_predicate else None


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
