"""A suite's instances, rebuilt from their generators or pinned data."""

from functools import lru_cache

from evaluation import suites
from evaluation.items import Item
from evaluation.planning import Shard, plan_scenario
from leaderboard.benchmarks.models import SuiteVersion


def shards_of(suite: SuiteVersion, scenario: str) -> list[Shard]:
    return _shards(suite.suite.model_dump_json(), scenario)


def items_of(suite: SuiteVersion, scenario: str) -> dict[tuple[str, str], Item]:
    """By instance id and perturbation, which is empty for the original."""
    items = (item for shard in shards_of(suite, scenario) for item in shard.items)
    return {(item.instance.id, item.perturbation or ""): item for item in items}


@lru_cache(maxsize=64)
def _shards(definition: str, scenario: str) -> list[Shard]:
    return plan_scenario(suites.Suite.model_validate_json(definition), scenario)
