"""The labels and decoration that models put around an answer."""

import re

# The ranges, for a character class, of scripts written without spaces: Thai, Lao, Burmese, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# The words for "answer", "correct" and "is" in some twenty-five languages. The lists are model-written.
ANSWER_WORD = (
    r"(?i:\b(?:answer|antwort|antwoord|respuesta|resposta|risposta|réponse|odpowiedź|svar(?:et)?|cevap|yan\u0131t"
    r"|jawaban(?:nya)?|đáp án|jibu|ответ|відповідь|απάντηση|الإجابة|الجواب|پاسخ|התשובה)\b"
    r"|答案|答え|正解|回答|정답|답|คำตอบ|উত্তর|उत्तर|जवाब|సమాధానం|விடை)"
    r"(?i: (?:correcta|correta|corretta|giusta|correcte|yang benar|đúng|sahihi|الصحيحة?|صحيح|הנכונה)\b|ที่ถูกต้อง)?"
)
ANSWER_VERB = (
    r"(?i:\b(?:is|(?:would|should|must|will) be|ist|lautet|es|est|é|è|är|er|jest|adalah|là|ni|είναι|это|هي|هو|היא)\b"
    r"|是|为|為|は|은|는|คือ|হলো|হল|है)"
)

_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|mathbf|mathrm|mbox)\s?\{([^{}]*)\}")
_EMPHASIS = re.compile(r"\\(?:text|textbf|mathbf|mathrm)\b|[*_`$]")
_WRAPPERS = (
    *("**", "*", "`", "$$", "$", '"', "'"),
    *(r"\( \)", r"\[ \]", "“ ”", "‘ ’", "„ “", '„ "', "« »", "» «", "「 」", "『 』"),
)


def without_emphasis(text: str) -> str:
    return _EMPHASIS.sub("", text).strip()


def with_plain_hyphens(text: str) -> str:
    """Some models type a hyphen that does not break, an en dash or a minus sign wherever a person types "-"."""
    return re.sub("[\u2010-\u2013\u2212]", "-", text)


def without_text_commands(text: str) -> str:
    r"""Replace each of LaTeX's \text{...} and similar commands with its content."""
    return _TEXT_COMMAND.sub(r"\1", text)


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
