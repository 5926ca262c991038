"""Schemathesis, on every route in the OpenAPI file, in this process."""

import socket

import hypothesis
import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from leaderboard.queue.models import Submission

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 12


@pytest.fixture
def application(monkeypatch):
    """Submissions stop before validation, since nothing is committed. Any socket would fail the test."""

    def refuse(*arguments, **_):
        pytest.fail(f"The site tried to reach {arguments}.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    # As Django's test client does, or a request would close the test's transaction.
    for signal in signals.request_started, signals.request_finished:
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in signals.request_started, signals.request_finished:
        signal.connect(close_old_connections)


@pytest.mark.slow
def test_no_request_gets_a_500_and_every_answer_fits_the_schema(application, runs, user, bearer, messages):
    schema, run = schemathesis.openapi.from_wsgi("/api/schema/?format=json", application), runs[1]
    asked = {"suite": run.board.suite, "model_name": "org/tiny", "user": user}
    waiting = Submission.objects.create(**asked)
    failed = Submission.objects.create(state="cancelled", failure="cancelled", **asked)
    ids = {"models": run.model_id, "runs": run.pk, "scenarios": run.board.suite.scenarios.first().pk}

    for operation in (found.ok() for found in schema.get_all_operations()):
        submission = failed if "retry" in operation.path else waiting
        known = {"suite": "small", "id": ids.get(operation.path.split("/")[3]), "submission_id": submission.pk}
        real = {one.name: known[one.name] for one in operation.path_parameters if known.get(one.name)}
        # Random values would nearly always be refused, and leave the shape of a real answer unchecked.
        # Publishing takes a staff token and a record, and has tests of its own.
        if len(real) == len(list(operation.path_parameters)) and "publications" not in operation.path:
            query = {"model": [one.model_id for one in runs]} if "comparison" in operation.path else {}
            body = {"body": {"model": "org/tiny", "suite": "small"}, "media_type": "application/json"}
            case = operation.Case(path_parameters=real, query=query, **(body if operation.body else {}))
            assert case.call_and_validate(headers=bearer, checks=CHECKS).status_code in (200, 201), operation.label
        fuzz(operation, real, bearer)
    assert not messages


def fuzz(operation, real, bearer):
    @hypothesis.settings(
        max_examples=EXAMPLES, suppress_health_check=list(hypothesis.HealthCheck), phases=[hypothesis.Phase.generate]
    )
    @hypothesis.given(st.one_of(map(operation.as_strategy, schemathesis.GenerationMode)), st.booleans())
    def check(case, is_real):
        if is_real:
            case.path_parameters = {**case.path_parameters, **real}
        case.call_and_validate(headers=bearer, checks=CHECKS)

    check()
