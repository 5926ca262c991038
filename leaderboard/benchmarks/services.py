import re
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from evaluation import scenarios, suites
from evaluation.errors import SuiteError
from leaderboard.benchmarks import media_files
from leaderboard.benchmarks.models import Scenario, SuiteVersion, WholeSuite

_DESCRIBED = (
    *("title", "description", "category", "scored_by", "grouped_by", "harmful"),
    *("licence", "credit", "paper_url", "code_url"),
)

# A board's table, its pages and a snapshot's table have columns of these names beside the dimensions.
_NOT_FOR_A_DIMENSION = frozenset(
    "model overall rank rank_best rank_worst win_rate efficiency speed latency cost parameters licence organisation "
    "published question_cost question_seconds question_tokens question_reasoning model_id revision source endpoint "
    "notice".split()
)


def require_usable_dimensions(suite: suites.Suite) -> None:
    for name in suite.dimensions:
        if name in _NOT_FOR_A_DIMENSION:
            raise SuiteError(f"A board has its own column called {name}. Give the dimension another name.")
        if not re.fullmatch(r"\w[\w -]*", name):
            raise SuiteError(f"The dimension {name!r} goes into addresses. Use letters, digits, spaces and hyphens.")


def active_suites() -> QuerySet[SuiteVersion]:
    return SuiteVersion.objects.filter(status=SuiteVersion.Status.ACTIVE)


@transaction.atomic
def activate(version: SuiteVersion) -> None:
    active_suites().filter(name=version.name).exclude(pk=version.pk).update(status=SuiteVersion.Status.FROZEN)
    version.status = SuiteVersion.Status.ACTIVE
    version.save(update_fields=["status"])


@transaction.atomic
def register_suite(suite: suites.Suite, content_hash: str, **if_new: object) -> SuiteVersion:
    version, created = SuiteVersion.objects.get_or_create(
        name=suite.name,
        version=suite.version,
        defaults={
            "status": SuiteVersion.Status.DRAFT,
            "content_hash": content_hash,
            "definition": definition_of(suite),
            **if_new,
        },
    )
    if version.content_hash != content_hash:
        raise SuiteError(f"This site has a different {version}. A suite that changes needs a new version number.")
    if created:
        if any(entry.embedded for entry in suite.scenarios):
            WholeSuite.objects.create(version=version, text=suite.model_dump_json())
            media_files.keep(suite)
        describe_scenarios(version)
    return version


def definition_of(suite: suites.Suite) -> dict[str, Any]:
    definition = suite.model_dump(mode="json", exclude={"scenarios": {"__all__": {"embedded": {"questions"}}}})
    return definition | {"dimensions": list(definition["dimensions"].items())}


def scenarios_of(version: SuiteVersion) -> list[Scenario]:
    """They are not saved yet."""
    known = {entry.name: scenarios.described(entry) for entry in version.spec.scenarios}
    return [
        Scenario(suite=version, name=name, **{key: getattr(scenario, key) for key in _DESCRIBED})
        for name, scenario in known.items()
    ]


def describe_scenarios(version: SuiteVersion) -> None:
    Scenario.objects.bulk_create(
        scenarios_of(version), update_conflicts=True, unique_fields=["suite", "name"], update_fields=_DESCRIBED
    )
