"""A scenario whose questions are in the suite itself."""

from dataclasses import replace

from evaluation.errors import DataError
from evaluation.formats.suite import Embedded
from evaluation.grading import Verdict
from evaluation.hashing import digest
from evaluation.instances import AnswerFormat, Instance, Item, Question, Subset
from evaluation.perturbations.real_people import has_made_up_people
from evaluation.scenarios.base import Scenario
from evaluation.scorers import GRADED
from evaluation.scorers.checks import checked
from evaluation.scorers.judge.marks import JUDGED_IF_UNSETTLED
from evaluation.scorers.transcription import SCORED_BY, TRANSCRIPTION, by_word_errors

CATEGORY = "Your own"
_SCORED_BY = {
    "letter": "the share of right answers",
    "open": "the share of replies that give a right answer",
    "mixed": "the share of replies that choose the right option or give a right answer",
}
_SCORED_BY_CHECKS = "the share of replies that give any right answer and pass all of their question's checks"
# The room for a base model's whole reply, and the most that a limit of words can add to a chat model's.
_REPLY_TOKENS, _MOST_TOKENS = 256, 8192
_TRANSCRIPT_TOKENS = 512
_TRANSCRIBE = "Transcribe this recording. Write only the words that are spoken."


class _OwnQuestions(Scenario):
    def item(self, name: str, subset: Subset, instance: Instance, examples: tuple[Instance, ...] = ()) -> Item:
        item = super().item(name, subset, instance, examples)
        if _is_transcription(instance):
            room = max(_TRANSCRIPT_TOKENS, len(instance.references[0]))
            return replace(item, instruction=_TRANSCRIBE, bare_answer=False, max_tokens=room, stop=())
        if not _wants_a_whole_reply(instance):
            return item
        # A reply that is cut off short of its limit of words would pass that check.
        room = max(item.chat_tokens, min(2 * (instance.checks.max_words or 0), _MOST_TOKENS))
        return replace(item, answer_format="reply", max_tokens=_REPLY_TOKENS, chat_tokens=room, stop=())


def scenario_of(name: str, embedded: Embedded) -> Scenario:
    def load(subset: str, seed: int) -> Subset:
        if not embedded.questions:
            raise DataError(f"Another tool ran {embedded.title}, and Sextant does not have its questions.")
        return Subset(name=subset, instruction=embedded.instruction, instances=list(map(_instance, embedded.questions)))

    def load_sparing_real_people(subset: str, seed: int) -> Subset:
        loaded = load(subset, seed)
        instances = [replace(asked, keeps_people=not has_made_up_people(asked)) for asked in loaded.instances]
        return replace(loaded, instances=instances)

    kinds = {bool(question.options) for question in embedded.questions}
    method: AnswerFormat = "letter" if kinds == {True} else "mixed" if True in kinds else "open"
    has_checks = any(question.checks for question in embedded.questions)
    scenario = _OwnQuestions(
        name=name,
        category=CATEGORY,
        method=method,
        open_ended=any(not (question.options or question.media) for question in embedded.questions),
        chance=0,
        load=load_sparing_real_people,
        version=2,
        earlier={1: {"load": load}},
        grouped_by="category",
        leeway=("prose", "people", "order"),
        scored_by=_SCORED_BY_CHECKS if has_checks else _SCORED_BY[method],
        scorer=JUDGED_IF_UNSETTLED if any(question.rubric for question in embedded.questions) else GRADED,
        inputs=_inputs(embedded),
        grade=_grade_among_others,
        max_tokens=48,
        **embedded.model_dump(include={"title", "description", "licence", "credit"}),
    )
    if scenario.inputs != ("audio",):
        return scenario
    return replace(scenario, scorer=TRANSCRIPTION, grade=by_word_errors, scored_by=SCORED_BY)


def cluster_of(question: Question) -> str:
    """A question that is listed twice is one piece of evidence, and so are all those about one image or sound."""
    return (digest(question.media) if question.media else digest(question.text, question.options, *question.history))[
        :12
    ]


def _inputs(embedded: Embedded) -> tuple[str, ...]:
    questions = embedded.questions
    kinds = {
        "text": not questions or not all(question.is_transcription for question in questions),
        "image": any(question.image for question in questions),
        "audio": any(question.audio for question in questions),
    }
    return tuple(kind for kind, is_sent in kinds.items() if is_sent)


def _is_transcription(instance: Instance) -> bool:
    return bool(instance.media) and not instance.text


def _grade_among_others(instance: Instance, reply: str) -> Verdict:
    """Beside other questions, a clip counts as one, however many words it has."""
    if _is_transcription(instance):
        return replace(by_word_errors(instance, reply), weight=1)
    return checked(instance, reply)


def _wants_a_whole_reply(asked: Instance | Question) -> bool:
    """Then it is sent as the user wrote it. A request for the answer alone would change what is being checked."""
    return bool(asked.checks or asked.history) and not asked.options


def _instance(question: Question) -> Instance:
    is_labelled = question.is_transcription or _wants_a_whole_reply(question) or "\nQuestion:" in f"\n{question.text}"
    return Instance(
        text=question.text if is_labelled else f"Question: {question.text}",
        cue="" if question.is_transcription else "Answer:",
        media=question.media,
        cluster=cluster_of(question),
        checks=question.checks,
        **question.model_dump(
            include={"id", "options", "gold", "references", "group", "system", "history", "language"}
        ),
    )
