"""Mark a reply to a team's own question: by its answer, its required and forbidden phrases, and its length."""

import re
import unicodedata

from evaluation.answers.markup import UNSPACED
from evaluation.grading import Verdict, equivalent, whole_reply
from evaluation.instances import Checks, Instance

_EMPHASIS = re.compile(r"\\(?=[^\w\s])|[*`]|(?<![^\W_])_+|_+(?![^\W_])")
_TYPOGRAPHY = str.maketrans("‘’“”\u2010\u2011–−", "''\"\"----", "\u00ad\u200b\ufe0f")
_LETTER = rf"[^\W_{UNSPACED}]"
# A script without spaces has a word in each character. Bullets and dashes are no words.
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}[^\s—{UNSPACED}]*")
_LIST_NUMBER = re.compile(r"^ *\d{1,2}[.)] (?=\S)", re.MULTILINE)
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")


def checked(instance: Instance, reply: str) -> Verdict:
    """1 if the reply gives the answer, where there is one, and passes every check. Only a judge can pass a rubric.

    The explanation may quote a phrase, since the record of a team's own questions holds those anyway.
    """
    checks = instance.checks
    if not checks or not reply.strip():
        return equivalent(instance, reply)
    answered = equivalent(instance, reply) if instance.references else Verdict(whole_reply(reply), 1.0)
    faults, passes = _findings(checks, reply)
    explanation = " ".join(filter(None, [answered.explanation, *(faults or passes)]))
    if faults or (answered.settled and not answered.credit):
        return Verdict(answered.answer, 0.0, explanation=explanation)
    is_right = bool(answered.credit) and not checks.rubric
    return Verdict(answered.answer, float(is_right), explanation=explanation, settled=is_right)


def contains(reply: str, phrase: str) -> bool:
    """Case, emphasis and spacing do not matter. "refund" is in "Refunded", but "30" is not in "300" or in "30.5"."""
    wanted = _plain(phrase)
    # A phrase such as "**" is nothing but markup, and is looked for as it stands.
    if not wanted:
        return phrase in reply
    # The number of a list's item is no amount.
    unnumbered, items = _LIST_NUMBER.subn("", reply)
    said = _plain(unnumbered if wanted.isdigit() and items > 1 else reply)
    return any(re.search(f"{_start(wanted)}{form}", said) for form in _forms(wanted))


def count_words(reply: str) -> int:
    return len(_WORD.findall(_LIST_NUMBER.sub("", reply)))


def _findings(checks: Checks, reply: str) -> tuple[list[str], list[str]]:
    """A sentence for each check that fails, and one for each that holds."""
    missing = [phrase for phrase in checks.must_contain if not contains(reply, phrase)]
    forbidden = [phrase for phrase in checks.must_not_contain if contains(reply, phrase)]
    faults = [f"It lacks {_listed(missing)}."] if missing else []
    faults += [f"It says {_listed(forbidden)}, which it must not."] if forbidden else []
    passes = ["It has every required phrase."] if checks.must_contain else []
    passes += ["It has no forbidden phrase."] if checks.must_not_contain else []
    if limit := checks.max_words:
        count = count_words(reply)
        length = f"It has {count:,} word{'s' * (count != 1)}"
        faults += [f"{length}, over the limit of {limit:,}."] if count > limit else []
        passes += [f"{length}, within the limit of {limit:,}."]
    return faults, passes


def _listed(phrases: list[str]) -> str:
    return " and ".join(f"“{phrase[:80]}”" for phrase in phrases)


def _plain(text: str) -> str:
    folded = unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).casefold()
    return " ".join(_THOUSANDS.sub(lambda number: number[0].replace(",", ""), _EMPHASIS.sub("", folded)).split())


def _start(phrase: str) -> str:
    if phrase[0].isdigit():
        # A hyphen is a minus sign only where it starts a word, so "5" is in "3-5" and not in "-5".
        return r"(?<!\d)(?<!\d[.,])(?<!^-)(?<![ (]-)"
    return f"(?<!{_LETTER})" if re.match(_LETTER, phrase) else ""


def _forms(phrase: str) -> list[str]:
    """Patterns for the phrase with its endings, and with those that change its last letter: "policies", "charging"."""
    forms = [f"{re.escape(phrase)}{_end(phrase)}"]
    if re.search("[a-z]{4}$", phrase) and (endings := {"y": "ies|ied", "e": "ing"}.get(phrase[-1])):
        forms.append(f"{re.escape(phrase[:-1])}(?:{endings})(?!{_LETTER})")
    return forms


def _end(phrase: str) -> str:
    if phrase[-1].isdigit():
        return r"(?:\.0+)?(?![.,]?\d)"
    # Korean joins its particles to the word.
    if not re.match(_LETTER, phrase[-1]) or "\uac00" <= phrase[-1] <= "\ud7af":
        return ""
    endings = f"s|es|{phrase[-1]}?(?:ed|ing)|(?<=e)d" if re.search("[a-z]{4}$", phrase) else "(?<=[a-z]{3})s"
    return f"(?:{endings})?(?!{_LETTER})"
