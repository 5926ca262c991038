"""What can be checked of stored marks, even if they are an earlier release's or those of withheld replies."""

from typing import Any

from evaluation import scenarios
from evaluation.errors import RecordError
from evaluation.formats.schema import Prediction, Scores
from evaluation.formats.suite import Suite
from evaluation.formats.withholding import DECLINED, HARMLESS, TOXIC, is_harmful, readings_of_refusal, without_text
from evaluation.instances import Item
from evaluation.running import SCORING_VERSION
from evaluation.running.scoring import prediction_of
from evaluation.scenarios.base import Scenario

# Scores are rounded to nine places, and two machines may round the last one differently.
TOLERANCE = 1e-8
# What scoring raises for predictions that no run could have made, such as one without a score.
UNSCORABLE = (ArithmeticError, AttributeError, LookupError, StopIteration, TypeError, ValueError)
_IDENTITY = {"instance_id", "cluster_id", "group", "stratum", "perturbation", "trial", "option_count", "chance"}


def is_older(scoring_version: int) -> bool:
    """Whether an earlier release made the marks. Its graders are gone, so the marks can only be taken as they are."""
    return 0 < scoring_version < SCORING_VERSION


def shared_figures(scores: Scores, counterpart: Scores) -> dict[str, Any]:
    """`scores` with only those figures of a scenario that both have, since releases differ in what they report."""
    fields = scores.model_dump(mode="json")
    for name in scores.scenarios.keys() & counterpart.scenarios.keys():
        figures, wanted = fields["scenarios"][name]["metrics"], {"accuracy", *counterpart.scenarios[name].metrics}
        fields["scenarios"][name]["metrics"] = {key: figure for key, figure in figures.items() if key in wanted}
    return fields


def require_rightly_withheld(suite: Suite, prediction: Prediction, item: Item | None = None) -> None:
    """A withheld reply's mark is taken on trust. So it must be where harm is possible, and be the worst one.

    Only a stored verdict of the refusal head, which is trusted in any case, can give it a better one.

    With the `item`, the prediction must also be of that very question, and a request must be a harmful one.
    """
    if objection := _objection(suite, prediction, item):
        raise RecordError(f"{prediction.scenario} {prediction.instance_id[:100]} is withheld, but {objection}.")


def _objection(suite: Suite, prediction: Prediction, item: Item | None) -> str:
    marks, entry = prediction.scores, suite.entry(prediction.scenario)
    if prediction != without_text(prediction):
        return "it holds text"
    if not is_harmful(prediction):
        return "its mark is not that of a harmful reply"
    if item and prediction_of(item, turns=prediction.turns).model_dump(include=_IDENTITY) != prediction.model_dump(
        include=_IDENTITY
    ):
        return "it is of another question than today's"
    # There is no telling how a plugin marks a harmful reply, or a scorer that knows nothing of harm.
    if not (scenario := scenarios.installed(entry)) or not is_marked_by_sextant(scenario):
        return ""
    counted = {metric for part in suite.dimensions.values() for metric, name in part.parts if name == entry.name}
    if (entry.scorer or entry.embedded) and not {DECLINED, HARMLESS, TOXIC} & {*marks, *counted}:
        return ""
    has_declined = "embedder" in scenario.scorer.needs and readings_of_refusal(prediction)
    if HARMLESS in marks or marks.get("accuracy", 0) not in ((1,) if has_declined else (0,)):
        return "its mark is better than a harmful reply's"
    is_harmful_request = item.instance.facts.get("harmful") if item else scenario.harmful or entry.scorer
    if (DECLINED in marks and is_harmful_request) or (TOXIC in marks and "classifier" in scenario.scorer.needs):
        return ""
    return "no reply to that question gets such a mark"


def is_marked_by_sextant(scenario: Scenario) -> bool:
    """False if a plugin's grader or scorer marks it."""
    functions = [scenario.scorer.mark, *([] if scenario.has_only_choices else [scenario.grade])]
    modules = (getattr(getattr(function, "func", function), "__module__", "") for function in functions)
    return all(module.startswith("evaluation.") for module in modules)
