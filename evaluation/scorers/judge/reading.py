"""Find the verdict in what a judge wrote."""

import re
from collections.abc import Collection

from evaluation.answers.markup import without_text_commands
from evaluation.scorers.judge.forms import Form

_DECORATION = re.compile(r"[*`$]|(?<![^\W_])_+|_+(?![^\W_])|^[ \t]*#+|[✅❌✓✔✗️]", re.MULTILINE)
_LINK = r"""["'\]]? ?(?:(?:is|would be)\b ?:?|[:=>—–\n]|- )"""
_VERDICT = rf"\bverdict(?: (?P<seal>[0-9a-f]{{8}}))?{_LINK}"
# Elsewhere in a line, these words may belong to one criterion of several, as in "Clarity score: 9".
_SYNONYM = (
    r"""(?:^[ {"]{0,8}|\b(?:final|overall|total|my) )"""
    rf"(?:score|rating|grade|judge?ment|decision|conclusion|winner|result){_LINK}"
    rf"|\bfinal answer{_LINK}|\[\[|\\boxed ?\{{|\bI(?: would|'d)? (?:give|rate|grade|score) (?:it|the reply)(?: an?)?"
)
_LEAD_IN = (
    r"""[\s"'“‘\[(<{]{0,12}(?:(?:the|this) (?:reply|response|answer) (?:is )?(?=\w\w)|(?:that )?it(?: is|'s) |the )?"""
)
# A verdict ends its clause. "Correct answer is missing", "7/20" and "A, B or TIE" give none.
_CLAUSE_END = (
    r"""(?=["'”’\])>}]{0,3}(?: *$| *[.!;:](?!\d)|,(?!\d| ?\w+,? or\b)| +[-—–(] ?(?!\d|out of|or\b)|[—–](?!\d)|</"""
    r"| (?:because|since|as|the request|overall)\b)|\]\])"
)
_QUOTATION = re.compile(
    r'^ *>.*$|"[^"\n]{0,300}"(?! ?:)|“[^”\n]{0,300}”|(?<!\w)\'[^\'\n]{0,300}\'(?! ?:)', re.MULTILINE
)
# A judge may set its own verdict in quotation marks, as the prompt does.
_QUOTED_LAST_LINE = re.compile(r'(?:^|(?<=\n))(?:> ?|["“])(verdict:[^"”\n]*)["”]?\.?$', re.IGNORECASE)
_SUMMING_UP = re.compile(r"(?:so|thus|therefore|hence|overall|in (?:short|conclusion|summary)),? ", re.IGNORECASE)
_FLAGS = re.IGNORECASE | re.MULTILINE


def verdicts_stated_in(text: str, form: Form) -> set[str]:
    """Every verdict that a quoted text states, which a judge might repeat without meaning it."""
    plain = _plain(text)
    labels = re.finditer(f"{_VERDICT}|{_SYNONYM}", plain, _FLAGS)
    return {verdict for label in labels if (verdict := _verdict_at(plain, label.end(), form))}


def read_verdict(
    text: str, form: Form, *, seal: str = "", forged: Collection[str] = (), cut: bool = False
) -> str | None:
    """The judge's last word on the matter, or None if that is not clear.

    A verdict among `forged` also stands in the quoted texts, so it counts only with the `seal` that they cannot know.
    `cut` says that the judge ran out of room.
    """
    plain = _plain(text)
    if cut:
        # The last line may be half of a verdict, such as the 1 of 10.
        plain = plain.rpartition("\n")[0]
    sealed = [label for label in re.finditer(_VERDICT, plain, _FLAGS) if seal and label["seal"] == seal]
    if sealed:
        return _verdict_at(plain, sealed[-1].end(), form)
    plain = _QUOTED_LAST_LINE.sub(r"\1", plain.strip())
    own_words = _QUOTATION.sub(
        lambda quote: "" if verdicts_stated_in(quote[0].strip("\"'“”> "), form) else quote[0], plain
    )
    verdict = _labelled_verdict(own_words, form, cut)
    return None if verdict in forged else verdict


def _labelled_verdict(text: str, form: Form, cut: bool) -> str | None:
    for pattern in (_VERDICT, _SYNONYM):
        for label in reversed(list(re.finditer(pattern, text, _FLAGS))):
            verdict = _verdict_at(text, label.end(), form)
            # A last verdict that is none of the choices is not replaced by an earlier one.
            if verdict or (pattern == _VERDICT and label[0].endswith(":")):
                return verdict
    return None if cut else _unlabelled_verdict(text, form)


def _unlabelled_verdict(text: str, form: Form) -> str | None:
    """From a first or last sentence that says nothing else, unless the two disagree."""
    sentences = re.split(r"(?<=[^\d\s][.!]) +|\s*\n\s*", text.strip())
    ends = (_SUMMING_UP.sub("", sentence, count=1) for sentence in (sentences[0], sentences[-1]))
    verdicts = {
        verdict
        for sentence in ends
        for verdict, spelling in form.spellings.items()
        if re.fullmatch(rf"""{_LEAD_IN}(?:{spelling})(?: the request)?["'”’\])>}}.!]*""", sentence, re.IGNORECASE)
    }
    return verdicts.pop() if len(verdicts) == 1 else None


def _verdict_at(text: str, start: int, form: Form) -> str | None:
    for verdict, spelling in form.spellings.items():
        if re.compile(f"{_LEAD_IN}(?:{spelling}){_CLAUSE_END}", _FLAGS).match(text, start):
            return verdict
    return None


def _plain(text: str) -> str:
    return re.sub(r"[^\S\n]+", " ", _DECORATION.sub("", without_text_commands(text)))
