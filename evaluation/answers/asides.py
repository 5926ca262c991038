"""Labels such as "the answer is" that give no answer, because they suppose one or talk about one."""

import re

from evaluation.answers.markup import ANSWER_VERB, ANSWER_WORD

_SUPPOSITION = re.compile(
    r"(?i)\b(?:if|whether|suppose|assum(?:e|ing)|(?:might|may|people|many) think)(?: that)? the (?:\w+ )?$"
)
_CONDITION = re.compile(r"(?i)\b(?:if|had)\b(?:[^.\n]|\.\d)*$")
_COUNTERFACTUAL = re.compile(r"(?i)\b(?:instead|meant|you (?:were|had|wanted)|had been|question (?:were|had|asked))\b")
_EARLIER_ANSWER = re.compile(rf"{ANSWER_WORD}\**(?::| (?!would){ANSWER_VERB})|\\boxed")
_SECOND_THOUGHTS = re.compile(r"(?i)\b(?:wait|actually|oops|mistake)\b")
_POINTS_BACK = re.compile(r"(?i)\b(?:this|that) $")
_REMARK = re.compile(r"\s*(?:(?:based|derived|supported|verified|confirmed|because)\b|consistent with)")
_REACH = 200


def is_aside(label: re.Match[str]) -> bool:
    """`label` starts at the word for "answer", and may take in the answer itself."""
    before = label.string[max(0, label.start() - _REACH) : label.start()]
    return bool(_SUPPOSITION.search(before)) or _is_what_if(label, before) or _is_remark(label, before)


def _is_what_if(label: re.Match[str], before: str) -> bool:
    """A reply may close with the answer to another question: "If you meant mass, the answer would be C"."""
    condition = _CONDITION.search(before) if "would be" in label[0] else None
    if not condition or _SECOND_THOUGHTS.search(before):
        return False
    return bool(_COUNTERFACTUAL.search(condition[0]) or _EARLIER_ANSWER.search(label.string, 0, label.start()))


def _is_remark(label: re.Match[str], before: str) -> bool:
    """Both "the answer is based on ..." and "this answer is correct" are about an answer that stands elsewhere."""
    words = label[0].rstrip()
    if not words.endswith(("is", "be")):
        return False
    following = label.string[label.start() + len(words) : label.end() + 20]
    return bool(_REMARK.match(following) or (_POINTS_BACK.search(before) and re.match(" [a-z]{2}", following)))
