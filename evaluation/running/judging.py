"""A run's judge: who it is, whether the suite wants one, and whether its verdicts can be relied on."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from evaluation import scenarios
from evaluation.adapters import ModelSpec, backend_for, baselines
from evaluation.adapters.base import Model
from evaluation.errors import GradingError, ModelError, SuiteError
from evaluation.formats.privacy import cleaned_text
from evaluation.formats.schema import Prediction, Setup
from evaluation.formats.suite import Judge, Suite
from evaluation.formats.usage import judge_calls
from evaluation.hashing import digest
from evaluation.running.journal import Journal, journal_file
from evaluation.scorers.judge.forms import PROMPTS_VERSION
from evaluation.scorers.judge.marks import NO_STAND_IN, UNJUDGED
from evaluation.suites import copies, without_judge

logger = logging.getLogger(__name__)
# With a greater share of replies unjudged, the scores would not be the judge's. A small run may still have one.
MOST_UNJUDGED = 0.05
# Before its end, a run is stopped only at this share, and only once so many replies have gone to the judge.
_HOPELESS, _ENOUGH_REPLIES = 0.2, 20


def judged_scenarios(suite: Suite) -> list[str]:
    return [entry.name for entry in suite.scenarios if "judge" in scenarios.of(entry).scorer.needs]


def require_judge(suite: Suite, *, given: bool) -> None:
    """Refuse a suite and a judge that do not go together. No model need be loaded."""
    judged = judged_scenarios(suite)
    if judged and not given:
        embedded = suite.entry(judged[0]).embedded
        questions = embedded.questions if embedded else ()
        rubrics = (f"question {question.id}, which has a rubric" for question in questions if question.rubric)
        raise SuiteError(
            f"The suite {suite.name} needs a model as judge for {next(rubrics, judged[0])}, and has none. "
            f"Name one with `sextant evaluate --judge MODEL`.{without_judge.advice(suite.name)}"
        )
    if given and not judged:
        raise SuiteError(
            f"The suite {suite.name} uses no judge. Leave the judge out, or give a scenario in a suite file a scorer "
            'such as "judge_equivalence".'
        )
    for name in judged:
        if scenarios.of(entry := suite.entry(name)).has_only_choices:
            raise SuiteError(f"{name} has only choices, which leave nothing for a judge to read.")
        # The verdicts on an attack's trials would be paid for, and kept nowhere.
        if any(copies.get(copy_name).kind == "attack" for copy_name in entry.perturbations):
            raise SuiteError(f"{name} cannot have both a judge and an attack.")


def leaves_machine(judge: ModelSpec) -> bool:
    """Whether this judge is sent the questions, references and replies elsewhere. It uses no network."""
    return backend_for(judge).needs(judge).is_remote


def identity_of(setup: Setup) -> Judge:
    """An API model's revision is only the day on which it was asked, so the name that it reports stands in."""
    model, settings = setup.model, setup.settings
    if model.source == baselines.SOURCE:
        raise ModelError(f"{model.name} reads nothing, so it cannot be a judge.")
    defining = {"dtype", "reasoning", "reasoning_tokens", "endpoint", "upstream", "served_model"}
    # A server may name its model by a path, which could tell who ran it.
    served = (settings.served_model or "").replace("\\", "/").rpartition("/")[2]
    return Judge(
        model=cleaned_text(model.name),
        revision=served if model.source == "api" else model.pinned_revision,
        chat=settings.chat,
        settings_hash=digest(settings.model_dump(include=defining, exclude_defaults=True))[:12],
        prompts_version=PROMPTS_VERSION,
    )


def with_judge(suite: Suite, judge: Model | None) -> Suite:
    """The suite as it is recorded. One that already names its judge takes no other."""
    require_judge(suite, given=judge is not None)
    if judge is None:
        return suite
    identity = identity_of(judge.setup)
    if suite.judge not in (None, identity):
        raise SuiteError(f"The suite {suite.name} has the judge {suite.judge}, so it cannot be judged by {identity}.")
    return suite.model_copy(update={"judge": identity})


def journal_of(judge: Model, folder: str | os.PathLike[str] | None, task: object) -> Journal:
    return Journal(judge, journal_file(Path(folder), judge.setup, ("judge", task)) if folder else None)


def require_verdicts(
    predictions: Sequence[Prediction],
    judge: Journal,
    *,
    is_finished: bool,
    forget: Callable[[set[str]], None] | None = None,
) -> None:
    """Stop if too many replies have no verdict, and at the end warn of any that have none."""
    notice = check_verdicts(predictions, judge.setup.model.name, forget or judge.forget, is_finished=is_finished)
    if notice and is_finished:
        logger.warning("%s", notice)


def check_verdicts(
    predictions: Sequence[Prediction], judge_name: str, forget: Callable[[set[str]], None], *, is_finished: bool
) -> str:
    """What to say of the replies that have no verdict. If they are too many, it forgets their calls and raises."""
    asked = [prediction for prediction in predictions if UNJUDGED in prediction.scores and prediction.scorer_calls]
    unjudged = [prediction for prediction in asked if prediction.scores[UNJUDGED]]
    if not unjudged:
        return ""
    problem = f"The judge {judge_name} gave no verdict on {len(unjudged)} of {len(asked)} replies"
    unmarked = [prediction for prediction in unjudged if prediction.explanation.endswith(NO_STAND_IN)]
    if is_finished:
        is_too_many = bool(unmarked) or len(unjudged) > max(1, MOST_UNJUDGED * len(asked))
    else:
        is_too_many = len(asked) >= _ENOUGH_REPLIES and len(unjudged) > _HOPELESS * len(asked)
    if is_too_many:
        # They are asked again next time, when the cause may have been mended.
        forget({key for key, call in judge_calls(unjudged).items() if call.verdict is None})
        cause = (unmarked or unjudged)[0].explanation.partition(".")[0]
        raise GradingError(f"{problem}, which is too many. {cause}. Mend that, or choose another judge.")
    return f"{problem}. Each has the mean mark of the replies that were judged beside it, and counts as unjudged."
