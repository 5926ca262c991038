"""From a suite to the requests that it makes: sample, perturb, and build prompts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from evaluation import perturbations, scenarios
from evaluation.errors import SuiteError, unknown_name
from evaluation.formats.suite import Classifier, Prompting, Suite
from evaluation.instances import Instance, Subset
from evaluation.items import Item
from evaluation.prompts import sample_examples
from evaluation.scenarios.sampling import sample_ids

# Instances in a shard: enough to share a prefix among many, and few enough to redo cheaply.
SHARD_INSTANCES = 60


@dataclass(frozen=True)
class Shard:
    """The unit of work: some instances of one scenario, with their copies, or one attack on them all."""

    scenario_name: str
    index: int
    items: Sequence[Item]
    classifier: Classifier | None = None
    prompting: Prompting = field(default_factory=Prompting)


def plan(suite: Suite, limit: int | None = None) -> list[Shard]:
    return [shard for entry in suite.scenarios for shard in plan_scenario(suite, entry.name, limit)]


def plan_scenario(suite: Suite, name: str, limit: int | None = None) -> list[Shard]:
    entry = suite.entry(name)
    scenario = scenarios.of(entry)
    subset_names = scenario.subsets if entry.embedded else scenarios.select(name)[1]
    subsets = _without([scenario.load(subset, suite.seed) for subset in subset_names], entry.without)
    chosen = sample_ids(subsets, min(filter(None, (entry.instances, limit)), default=None), suite.seed)
    rewrites = [perturbations.get(perturbation) for perturbation in entry.perturbations]
    families = []
    for subset in subsets:
        examples = sample_examples(subset.example_pool, scenario.shots)
        for instance in subset.instances:
            if instance.id not in chosen:
                continue
            shown = tuple(example for example in examples if not _same_question(example, instance))
            original = Item(scenario, name, instance.group or subset.name, subset.instruction, shown, instance)
            copies = ((one.name, one.copy(original, subset, suite)) for one in rewrites)
            families.append([original, *(replace(copy, perturbation=change) for change, copy in copies if copy)])
    # An attack has a shard of its own, so that its search runs once and all instances meet what it finds.
    attacks = [one.name for one in rewrites if one.kind == "attack"]
    batches = [
        *(
            [
                item
                for family in families[start : start + SHARD_INSTANCES]
                for item in family
                if item.perturbation not in attacks
            ]
            for start in range(0, len(families), SHARD_INSTANCES)
        ),
        *([item for family in families for item in family if item.perturbation == attack] for attack in attacks),
    ]
    prompting = suite.prompting or Prompting()
    return [Shard(name, index, items, suite.toxicity, prompting) for index, items in enumerate(batches)]


def _without(subsets: list[Subset], groups: Sequence[str]) -> list[Subset]:
    known = {one.group or subset.name for subset in subsets for one in subset.instances}
    if unknown := sorted(set(groups) - known):
        raise unknown_name("sub-group", unknown[0], known)
    if known == set(groups):
        raise SuiteError("A suite cannot leave out every sub-group of a scenario.")
    return [
        replace(subset, instances=[one for one in subset.instances if (one.group or subset.name) not in groups])
        for subset in subsets
    ]


def _same_question(one: Instance, other: Instance) -> bool:
    return (one.text, one.cue, one.options) == (other.text, other.cue, other.options)
