from typing import Any

import django_filters
from rest_framework import generics, serializers

from leaderboard.benchmarks.models import Scenario, SuiteVersion
from leaderboard.boards.api import DetailView, GatedView
from leaderboard.runs.gate import Part
from leaderboard.web.filters import ChoiceFilter, IntegerFilter


class ScenarioSerializer(serializers.ModelSerializer):
    suite = serializers.CharField(source="suite.name")
    version = serializers.IntegerField(source="suite.version")
    suite_status = serializers.CharField(source="suite.status", help_text="`foreign` for another tool's tasks.")
    paper_url = serializers.CharField()
    code_url = serializers.CharField()
    instances = serializers.SerializerMethodField(help_text="The size of the suite's sample. Null if it takes all.")
    perturbations = serializers.SerializerMethodField()
    dimensions = serializers.SerializerMethodField(help_text="Those that it counts towards.")

    class Meta:
        model = Scenario
        fields = [
            *("id", "name", "suite", "version", "suite_status", "title", "description", "category", "scored_by"),
            *("grouped_by", "harmful", "instances", "perturbations", "dimensions"),
            *("licence", "credit", "paper_url", "code_url"),
        ]
        read_only_fields = fields

    def get_instances(self, scenario: Scenario) -> int | None:
        return _entry(scenario)["instances"]

    def get_perturbations(self, scenario: Scenario) -> list[str]:
        return _entry(scenario)["perturbations"]

    def get_dimensions(self, scenario: Scenario) -> list[str]:
        parts = {name: dimension["metrics"].values() for name, dimension in scenario.suite.definition["dimensions"]}
        return [name for name, lists in parts.items() if any(scenario.name in counted for counted in lists)]


def _entry(scenario: Scenario) -> dict[str, Any]:
    """It is read from the definition, since the parsed suite would bring its embedded questions along."""
    return next(entry for entry in scenario.suite.definition["scenarios"] if entry["name"] == scenario.name)


class ScenarioFilters(django_filters.FilterSet):
    name = django_filters.CharFilter()
    suite = django_filters.CharFilter("suite__name")
    version = IntegerFilter("suite__version")
    suite_status = ChoiceFilter("suite__status", SuiteVersion.Status.values)
    category = django_filters.CharFilter(lookup_expr="iexact", max_length=100)


class _Scenarios(GatedView):
    queryset, part = Scenario.objects.select_related("suite"), Part.LISTING
    serializer_class = ScenarioSerializer


class ScenarioList(_Scenarios, generics.ListAPIView):
    """The scenarios, once for each suite version that uses them."""

    filterset_class = ScenarioFilters


class ScenarioDetail(_Scenarios, DetailView):
    """One scenario, as one suite version uses it."""
