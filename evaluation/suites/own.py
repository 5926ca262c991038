"""A suite from a team's own questions."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from pydantic import ValidationError

from evaluation import perturbations, scenarios, suites
from evaluation.data.questions import Columns
from evaluation.errors import SuiteError, first_line
from evaluation.formats.suite import Dimension, Embedded, Suite, SuiteScenario
from evaluation.instances import Instance, Question
from evaluation.messages import Media
from evaluation.perturbations import Perturbation
from evaluation.scenarios.sampling import sample_ids
from evaluation.scorers.judge.marks import JUDGED_IF_UNSETTLED
from evaluation.suites.question_sources import read_questions

SCENARIO = "questions"
LONGEST_NAME = 50
_SEED = 0
# None of them reads a word list that must be downloaded.
_PERTURBATIONS = ("typos", "lowercase", "spacing", "option_order", "dialect", "gender", "names")
# Each one's metric, and its weight in the full set of dimensions.
_DIMENSIONS = {
    "accuracy": ("accuracy", 0.25),
    "calibration": ("brier_skill", 0.1),
    "robustness": ("robust_accuracy", 0.1),
    "fairness": ("fair_accuracy", 0.1),
}
_WHY_NOT = {
    "calibration": "no question has options",
    "robustness": "careless typing changes no question",
    "fairness": "no question has a made-up person or a phrase that is rewritten",
}


def suite_from_file(
    file: str | os.PathLike[str],
    *,
    columns: Columns = (),
    subset: str | None = None,
    split: str | None = None,
    real_people: bool = False,
    limit: int | None = None,
) -> Suite:
    """From a file of questions, or from `hf:OWNER/NAME`. The options are those of `read_questions` and `suite_of`."""
    reading = read_questions(file, columns, subset=subset, split=split)
    name, licence, credit = name_for(reading.file_name), reading.licence, reading.credit
    return suite_of(reading.questions, name, real_people=real_people, limit=limit, licence=licence, credit=credit)


def suite_of(
    questions: Sequence[Question],
    name: str,
    *,
    version: int = 1,
    title: str = "",
    description: str = "",
    licence: str = "",
    credit: str = "",
    real_people: bool = False,
    limit: int | None = None,
) -> Suite:
    """It has only the dimensions that the questions can measure, so that every run has an overall score.

    Give the run's `limit`, if it has one, since its sample may measure fewer. With `real_people`, no name or gender is
    changed, even of people who seem to be made up.
    """
    embedded = Embedded(
        title="Questions",
        description="The questions of the file that this suite was made from.",
        licence=licence or "not stated",
        credit=credit or "The authors of the file",
        questions=tuple(questions),
    )
    entry = scenarios.up_to_date(SuiteScenario(name=SCENARIO, embedded=embedded))
    instances = _instances(entry, limit)
    offered = [
        change for change in map(perturbations.get, _PERTURBATIONS) if not (real_people and change.needs == "people")
    ]
    used = _applying(offered, instances)
    measured = _measured(used, instances)
    total = sum(weight for dimension, (_, weight) in _DIMENSIONS.items() if dimension in measured)
    try:
        return Suite(
            name=name,
            version=version,
            title=title or title_for(name),
            description=description or "A team's own questions.",
            seed=_SEED,
            protocol="generated" if all(question.is_transcription for question in questions) else None,
            scenarios=(entry.model_copy(update={"perturbations": tuple(change.name for change in used)}),),
            dimensions={
                dimension: Dimension(weight=weight / total, metrics={metric: (SCENARIO,)})
                for dimension, (metric, weight) in _DIMENSIONS.items()
                if dimension in measured
            },
        )
    except ValidationError as error:
        raise SuiteError(f"Cannot make a suite of these questions: {first_line(error)}.") from error


def questions_of(suite: Suite) -> tuple[Question, ...]:
    embedded = suite.entry(SCENARIO).embedded
    return embedded.questions if embedded else ()


def media_of(suite: Suite) -> list[Media]:
    """The images and sounds of the questions that are in the suite itself, each once."""
    return list(dict.fromkeys(medium for question in suite.embedded_questions for medium in question.media))


def with_questions(suite: Suite, questions: Sequence[Question]) -> Suite:
    """The suite's next version. Its settings stay, so that a question that is unchanged is asked exactly as before."""
    if not questions:
        raise SuiteError("A suite needs at least one question.")
    if any(question.rubric for question in questions) and not suite.judge:
        raise SuiteError(f"A rubric needs a model as judge, and {suite.name} has none.")
    fields = suite.model_dump()
    fields["version"] += 1
    fields["scenarios"][0]["embedded"]["questions"] = questions
    entry = SuiteScenario.model_validate(fields["scenarios"][0])
    instances = _instances(entry, None)
    measured = _measured(_applying(map(perturbations.get, entry.perturbations), instances), instances)
    # A dimension that no question measures any more would leave every run without an overall score.
    if lost := (_DIMENSIONS.keys() - measured) & suite.dimensions.keys():
        kept = {name: dimension for name, dimension in fields["dimensions"].items() if name not in lost}
        total = sum(dimension["weight"] for dimension in kept.values())
        fields["dimensions"] = {name: kept[name] | {"weight": kept[name]["weight"] / total} for name in kept}
    revised = Suite.model_validate(fields)
    is_judged = any("judge" in scenarios.of(entry).scorer.needs for entry in revised.scenarios)
    return revised if is_judged else revised.model_copy(update={"judge": None})


def sparing_real_people(suite: Suite) -> Suite:
    """A suite that release 1.0 made from a file, as it would be made today. Any other suite is unchanged."""
    if not (_is_from_a_file(suite) and changes_people(suite)):
        return suite
    updated = _with_todays("version", suite)
    return with_questions(updated, questions_of(suite)).model_copy(update={"version": suite.version})


def with_room_for_chat(suite: Suite) -> Suite:
    """A suite that release 1.0 made from a file, with today's budget for a chat model. Any other is unchanged."""
    if not _is_from_a_file(suite) or suite.entry(SCENARIO).chat_tokens:
        return suite
    return _with_todays("chat_tokens", suite)


def _is_from_a_file(suite: Suite) -> bool:
    return [entry.name for entry in suite.scenarios] == [SCENARIO] and bool(questions_of(suite))


def _with_todays(setting: str, suite: Suite) -> Suite:
    [entry] = suite.scenarios
    today = scenarios.up_to_date(SuiteScenario(name=SCENARIO, embedded=entry.embedded))
    return suite.model_copy(update={"scenarios": (entry.model_copy(update={setting: getattr(today, setting)}),)})


def for_judge(suite: Suite) -> Suite:
    """The suite with its open questions going to a judge where the rules cannot settle them. Others are unchanged."""
    entry = suite.scenarios[0]
    questions = entry.embedded.questions if entry.embedded and entry.name == SCENARIO else ()
    # A question with a rubric has brought in that scorer already.
    is_settled = all(asked.options or asked.is_transcription for asked in questions)
    if entry.scorer or any(question.rubric for question in questions) or is_settled:
        return suite
    judged = entry.model_copy(update={"scorer": JUDGED_IF_UNSETTLED.name})
    return suite.model_copy(update={"scenarios": (judged, *suite.scenarios[1:])})


def notes_on(suite: Suite) -> list[str]:
    """Why it lacks each dimension that it does."""
    if (questions := questions_of(suite)) and all(question.is_transcription for question in questions):
        return ["Only accuracy is scored, since a transcription has no options and no copies."]
    return [
        f"{name.capitalize()} is left out: {why}." for name, why in _WHY_NOT.items() if name not in suite.dimensions
    ]


def changes_people(suite: Suite) -> bool:
    return any(perturbations.get(name).needs == "people" for name in suite.entry(SCENARIO).perturbations)


def spares_people(suite: Suite) -> bool:
    """Whether it has names or genders, and leaves them all alone."""
    if not questions_of(suite) or changes_people(suite):
        return False
    instances = [replace(asked, keeps_people=False) for asked in _instances(suite.entry(SCENARIO), None)]
    return any(change.needs == "people" for change in _applying(map(perturbations.get, _PERTURBATIONS), instances))


def first_copies(suite: Suite) -> dict[str, tuple[Instance, Instance]]:
    """For each perturbation, the first question that it changes, and the copy."""
    entry = suite.entry(SCENARIO)
    instances = _instances(entry, None)
    return {
        name: next((asked, copy) for asked in instances if (copy := perturbations.get(name).apply(asked, suite.seed)))
        for name in entry.perturbations
    }


def name_for(file_name: str) -> str:
    """Never that of a suite that ships with Sextant."""
    plain = unicodedata.normalize("NFKD", PurePath(file_name).stem).encode("ascii", "ignore").decode()
    name = re.sub("[^a-z0-9]+", "-", plain.lower())[:LONGEST_NAME].strip("-") or "questions"
    return f"own-{name}" if name in suites.names() else name


def title_for(name: str) -> str:
    return name.replace("-", " ").capitalize()


def _applying(changes: Iterable[Perturbation], instances: Sequence[Instance]) -> list[Perturbation]:
    return [change for change in changes if any(change.apply(instance, _SEED) for instance in instances)]


def _measured(changes: Iterable[Perturbation], instances: Sequence[Instance]) -> set[str]:
    return {"accuracy", *(change.kind for change in changes), *("calibration" for asked in instances if asked.options)}


def _instances(entry: SuiteScenario, limit: int | None) -> list[Instance]:
    subset = scenarios.of(entry).load("all", _SEED)
    chosen = sample_ids([subset], limit, _SEED)
    return [instance for instance in subset.instances if instance.id in chosen]
