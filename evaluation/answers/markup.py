"""The labels and decoration that models put around an answer."""

import re

# The ranges, for a character class, of scripts written without spaces: Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The words for "answer" and "is" in English and in MGSM's ten other languages. The lists are model-written.
ANSWER_WORD = r"(?i:\b(?:answer|antwort|respuesta|réponse|ответ|jibu)\b|答案|答え|คำตอบ|উত্তর|సమాధానం)"
ANSWER_VERB = r"(?i:(?:is|(?:would|should|must|will) be|ist|lautet|es|est|ni)\b|是|为|為|は|คือ|হলো|হল)"

_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathbf|mathrm|mbox)\s?\{([^{}]*)\}")
_EMPHASIS = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|[*_`$]")
_BOX = re.compile(r"\\(?:boxed|fbox)\s?\{((?:[^{}]|\{[^{}]{0,200}\}){1,200})\}")
_WRAPPERS = (
    *("**", "*", "`", "$$", "$", '"', "'"),
    *(r"\( \)", r"\[ \]", "“ ”", "‘ ’", "„ “", '„ "', "« »", "» «", "「 」", "『 』"),
)


def without_emphasis(text: str) -> str:
    return _EMPHASIS.sub("", text).strip()


def without_text_commands(text: str) -> str:
    r"""Replace each of LaTeX's \text{...} and similar commands with its content."""
    return _TEXT_COMMAND.sub(r"\1", text)


def boxes(text: str) -> list[re.Match[str]]:
    r"""Every \boxed{...}, with its content as group 1."""
    return list(_BOX.finditer(text))


def unwrap(text: str) -> str:
    """Remove quotes or markup that enclose the whole text. The quotes in '"Yes" or "no"' do not enclose it."""
    text = text.strip()
    for wrapper in _WRAPPERS * 2:
        opening, closing = wrapper.split()[0], wrapper.split()[-1]
        inside = text[len(opening) : -len(closing)].strip()
        if inside and text.startswith(opening) and text.endswith(closing):
            marks = re.sub(r"(?<=\w)['’](?=\w)", "", inside)
            if opening not in marks and closing not in marks:
                text = inside
    return text
