"""Labels such as "the answer is" that give no answer, because they suppose one or talk about one."""

import re

from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD

_SUPPOSITION = re.compile(
    r"(?i)\b(?:if|whether|suppose|assum(?:e|ing)|(?:might|may|people|many) think)(?: that)? the (?:\w+ )?$"
)
_CONDITION = re.compile(r"(?i)(?:^|[.!?:\n])[ *(]*(?:(?:however|but),? )?(?:if|had)\b(?:[^.\n]|\.\d)*$")
_ANOTHER_QUESTION = re.compile(r"(?i)\bif (?:you (?:meant|wanted|were asking)|the question (?:were|had|asked))\b")
_EARLIER_ANSWER = re.compile(rf"{ANSWER_WORD}\**(?::| (?!would){ANSWER_VERB})\W{{1,6}}(?:[A-Z]\b|\d)|\\boxed")
_NOTE = re.compile(r"(?i)\n\W{0,4}note\W{0,3}:.*\bif\b.*$")
_SECOND_THOUGHTS = re.compile(r"(?i)\b(?:wait|actually|oops|hmm+|mistake|redo|again)\b")
_POINTS_BACK = re.compile(r"(?i)\b(?:this|that) $")
_REMARK = re.compile(r"\s*(?:(?:based|derived|supported|verified|confirmed|because)\b|consistent with|correct because)")
# The limits keep a looping reply quick to read.
_REACH, _ANSWER_REACH = 200, 1000


def is_aside(label: re.Match[str]) -> bool:
    """`label` starts at the word for "answer", and may take in the answer itself."""
    before = label.string[max(0, label.start() - _REACH) : label.start()]
    return bool(_SUPPOSITION.search(before)) or _is_what_if(label, before) or _is_remark(label, before)


def _is_what_if(label: re.Match[str], before: str) -> bool:
    """A reply may close with the answer to another question: "If you meant mass, the answer would be C"."""
    if "would be" not in label[0] or _SECOND_THOUGHTS.search(before):
        return False
    text, condition = label.string, _CONDITION.search(before)
    sentence = (condition[0] if condition else "") + text[label.end() : label.end() + 50].partition(".")[0]
    was_answered = _EARLIER_ANSWER.search(text, max(0, label.start() - _ANSWER_REACH), label.start())
    return bool(_ANOTHER_QUESTION.search(sentence) or _NOTE.search(before) or (condition and was_answered))


def _is_remark(label: re.Match[str], before: str) -> bool:
    """Both "the answer is based on ..." and "this answer is correct" are about an answer that stands elsewhere."""
    words = label[0].rstrip()
    if not words.endswith(("is", "be")):
        return False
    following = label.string[label.start() + len(words) : label.end() + 20]
    return bool(_REMARK.match(following) or (_POINTS_BACK.search(before) and re.match(" [a-z]{2}", following)))
