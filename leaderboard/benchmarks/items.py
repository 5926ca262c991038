"""A suite's instances, rebuilt from their generators or pinned data."""

from dataclasses import dataclass, field
from functools import lru_cache

from evaluation import suites
from evaluation.hashing import digest
from evaluation.instances import Item, Question
from evaluation.running.planning import plan_scenario
from leaderboard.benchmarks.models import SuiteVersion


@dataclass(frozen=True)
class _ByHash:
    """A cache's key for a suite. It compares hashes, since a suite with embedded questions is slow to compare."""

    content_hash: str
    suite: suites.Suite = field(compare=False)


def shards_of(suite: SuiteVersion, scenario: str, shots: int | None = None) -> list[list[Item]]:
    return _shards(_ByHash(suite.content_hash, suite.spec), scenario, shots)


def items_of(suite: SuiteVersion, scenario: str, shots: int | None = None) -> dict[tuple[str, str], Item]:
    """The keys are instance id and perturbation. The perturbation is empty for the original."""
    items = (item for shard in shards_of(suite, scenario, shots) for item in shard)
    return {(item.instance.id, item.perturbation or ""): item for item in items}


def question_hash(version: SuiteVersion, scenario: str, key: str) -> str:
    """It is the same in all of a suite's versions that have this question with this gold. It needs no data."""
    suite = version.spec
    entry, own = suite.entry(scenario), _own_questions(_ByHash(version.content_hash, suite), scenario).get(key)
    question = own and own.model_dump(mode="json", exclude={"group"}, exclude_defaults=True)
    # A team's question is all in its fields. Its scenario's versions differ only in their copies.
    return digest(suite.name, suite.seed, scenario, 1 if own else entry.version, entry.rubric, key, question)


@lru_cache(maxsize=64)
def _own_questions(key: _ByHash, scenario: str) -> dict[str, Question]:
    embedded = key.suite.entry(scenario).embedded
    return {question.id: question for question in embedded.questions} if embedded else {}


@lru_cache(maxsize=64)
def _shards(key: _ByHash, scenario: str, shots: int | None) -> list[list[Item]]:
    return plan_scenario(key.suite, scenario, shots=shots)
