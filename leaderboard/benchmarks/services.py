from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from evaluation import scenarios, suites
from evaluation.errors import SuiteError, unknown_name
from evaluation.formats.schema import Prediction
from leaderboard.benchmarks.models import Instance, Scenario, SuiteVersion

_DESCRIBED = (
    *("title", "description", "category", "scored_by", "grouped_by", "harmful"),
    *("licence", "credit", "paper_url", "code_url"),
)


def active_suites() -> QuerySet[SuiteVersion]:
    return SuiteVersion.objects.filter(status=SuiteVersion.Status.ACTIVE)


def active_suite(name: str) -> SuiteVersion:
    known = {version.name: version for version in active_suites()}
    if name not in known:
        raise unknown_name("suite", name, known)
    return known[name]


@transaction.atomic
def activate_shipped_suites() -> None:
    """Open this release's suites to submissions, and freeze their other versions."""
    for suite in map(suites.get, suites.names()):
        current = register_suite(suite, suites.content_hash(suite))
        # A description may be reworded without a new version.
        _describe_scenarios(current)
        active_suites().filter(name=suite.name).exclude(pk=current.pk).update(status=SuiteVersion.Status.FROZEN)
        SuiteVersion.objects.filter(pk=current.pk).update(status=SuiteVersion.Status.ACTIVE)


@transaction.atomic
def register_suite(suite: suites.Suite, content_hash: str) -> SuiteVersion:
    definition = suite.model_dump(mode="json")
    definition["dimensions"] = list(definition["dimensions"].items())
    version, created = SuiteVersion.objects.get_or_create(
        name=suite.name,
        version=suite.version,
        defaults={
            "status": SuiteVersion.Status.DRAFT,
            "content_hash": content_hash,
            "definition": definition,
        },
    )
    if version.content_hash != content_hash:
        raise SuiteError(f"This site has a different {version}. A suite that changes needs a new version number.")
    if created:
        _describe_scenarios(version)
    return version


def _describe_scenarios(version: SuiteVersion) -> None:
    known = {entry.name: scenarios.select(entry.name)[0] for entry in version.suite.scenarios}
    Scenario.objects.bulk_create(
        (
            Scenario(suite=version, name=name, **{key: getattr(scenario, key) for key in _DESCRIBED})
            for name, scenario in known.items()
        ),
        update_conflicts=True,
        unique_fields=["suite", "name"],
        update_fields=_DESCRIBED,
    )


def register_instances(suite: SuiteVersion, predictions: Sequence[Prediction]) -> dict[tuple[str, str], int]:
    """The primary key of each instance of the suite, by scenario and instance id."""
    scenario_ids = dict(suite.scenarios.values_list("name", "id"))
    Instance.objects.bulk_create(
        (
            Instance(
                scenario_id=scenario_ids[one.scenario],
                key=one.instance_id,
                cluster=one.cluster_id,
                group=one.group,
            )
            for one in predictions
            if one.perturbation is None
        ),
        ignore_conflicts=True,
    )
    stored = Instance.objects.filter(scenario__suite=suite).values_list("scenario__name", "key", "id")
    return {(scenario, key): pk for scenario, key, pk in stored}
