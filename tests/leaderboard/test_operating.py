import json
import logging
import re
import runpy
import secrets
import sqlite3
from pathlib import Path

import pytest
import yaml
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, get_commands, load_command_class
from django.core.management.base import SystemCheckError
from django.db import connection
from django.test import Client

from evaluation.adapters.confinement import sandbox_works
from leaderboard.logs import JsonFormatter
from tests.support.site import sextant

ROOT = Path(__file__).parents[2]
PUBLIC = "https://board.example.org"


def read_settings(part):
    return runpy.run_path(str(ROOT / "leaderboard" / "settings" / f"{part}.py"))


@pytest.mark.parametrize(("is_wanted", "message"), [(True, "Install bubblewrap"), (False, "SEXTANT_SANDBOX is false")])
def test_the_deployment_check_fails_without_a_sandbox(settings, monkeypatch, is_wanted, message):
    settings.SEXTANT_SANDBOX = is_wanted
    monkeypatch.setattr("leaderboard.queue.hosting.sandbox_works", lambda: False)
    with pytest.raises(SystemCheckError, match=message):
        call_command("check", "--deploy", "--tag", "security", "--fail-level", "ERROR" if is_wanted else "WARNING")


@pytest.mark.skipif(not sandbox_works(), reason="bubblewrap cannot run here")
@pytest.mark.slow
def test_a_public_site_passes_the_deployment_check():
    optional = {
        "SEXTANT_SECRET_KEY": secrets.token_hex(32),
        "SEXTANT_EMAIL_URL": "memorymail://",
        "SEXTANT_GITHUB_CLIENT_ID": "id",
        "SEXTANT_GITHUB_CLIENT_SECRET": "secret",
    }
    result = sextant("check", "--deploy", "--fail-level", "WARNING", SEXTANT_URL=f"{PUBLIC}/", **optional)
    assert (result.stderr, result.stdout) == ("", "System check identified no issues (0 silenced).\n")


def test_a_public_site_sends_visitors_to_https_but_answers_probes(db, settings, monkeypatch):
    monkeypatch.setattr("leaderboard.settings.service.SEXTANT_URL", PUBLIC)
    for name, value in read_settings("security").items():
        if name.startswith(("SECURE_", "CSRF_", "SESSION_", "ALLOWED_")):
            setattr(settings, name, value)
    probe, visitor = Client(HTTP_HOST="127.0.0.1"), Client(HTTP_HOST="board.example.org")
    assert probe.get("/healthz").status_code == 200
    assert probe.get("/metrics").status_code != 301
    assert visitor.get("/accounts/login/").url == f"{PUBLIC}/accounts/login/"
    page = visitor.get("/accounts/login/", HTTP_X_FORWARDED_PROTO="https")
    assert page.cookies["csrftoken"]["secure"]
    assert "max-age" in page["Strict-Transport-Security"]


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("accounts", "SEXTANT_GITHUB_CLIENT_ID", "without-a-secret"),
        ("api", "SEXTANT_API_RATE", "fast"),
        ("backends", "CELERY_BROKER_URL", "host:6379"),
        ("backends", "DATABASE_URL", "postgres://user:hidden@host:port/name"),
        ("backends", "SEXTANT_LOG_FORMAT", "xml"),
        ("backends", "SEXTANT_EMAIL_FROM", "nobody"),
        ("backends", "SEXTANT_EMAIL_URL", "imap://user:hidden@host"),
        ("security", "SEXTANT_PROXY_COUNT", "-1"),
        ("security", "SEXTANT_SECRET_KEY", "hidden"),
        ("service", "SEXTANT_DAILY_QUOTA", "1.5"),
        ("service", "SEXTANT_ENDPOINT_HOSTS", "http://host/v1"),
        ("service", "SEXTANT_LEASE_SECONDS", "0"),
        ("service", "SEXTANT_MODEL_CACHE_GB", "nan"),
        ("service", "SEXTANT_SANDBOX", "ture"),
        ("service", "SEXTANT_URL", "board.example.org"),
        ("service", "SEXTANT_URL", f"{PUBLIC}/board"),
    ],
)
def test_a_bad_setting_is_named_in_one_line_that_shows_no_secret(monkeypatch, part, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name) as refusal:
        read_settings(part)
    assert not re.search("hidden|\n", str(refusal.value))


def test_a_json_log_line_holds_the_traceback_and_extra_fields(caplog):
    try:
        int("two\nlines")
    except ValueError:
        logging.getLogger("leaderboard").exception("Shard %s failed", 3, extra={"job": 7, "worker": Path("one")})
    [line] = JsonFormatter().format(caplog.records[0]).splitlines()
    entry = json.loads(line)
    assert "ValueError" in entry.pop("traceback")
    assert entry.pop("time").endswith("+00:00")
    assert entry == {"level": "ERROR", "logger": "leaderboard", "message": "Shard 3 failed", "job": 7, "worker": "one"}


def test_requests_are_logged_only_as_json_and_without_queries_or_mailed_keys(db, settings, caplog):
    Client().get("/healthz")
    settings.SEXTANT_LOG_FORMAT = "json"
    Client().get("/healthz?key=hidden")
    Client().get("/accounts/password/reset/key/1-hidden/")
    lines = [JsonFormatter().format(record) for record in caplog.records]
    assert "hidden" not in str(lines)
    first, _ = map(json.loads, lines)
    assert (first["method"], first["path"], first["status"], first["ms"] >= 0) == ("GET", "/healthz", 200, True)


@pytest.mark.django_db(transaction=True)
def test_the_site_answers_503_while_the_database_is_away_and_then_recovers(monkeypatch, tmp_path):
    client = Client(raise_request_exception=False)
    with monkeypatch.context() as patch:
        connection.close()
        patch.setitem(connection.settings_dict, "NAME", str(tmp_path / "gone" / "sextant.sqlite3"))
        client.cookies["sessionid"] = "x" * 32
        health, page, api = map(client.get, ["/healthz", "/", "/api/v1/boards/"])
    assert [response.status_code for response in (health, page, api)] == [503] * 3
    assert "The database does not answer" in page.text
    assert (api.json()["code"], api.json()["fields"], api["Retry-After"]) == ("unavailable", {}, "10")
    assert client.get("/healthz").status_code == 200


@pytest.mark.parametrize(("error", "status"), [(sqlite3.OperationalError("disk is full"), 503), (KeyError(), 500)])
def test_a_full_disk_is_an_outage_and_a_bug_is_not(db, error, status):
    def fail(*_):
        with connection.wrap_database_errors:
            raise error

    with connection.execute_wrapper(fail):
        response = Client(raise_request_exception=False).get("/api/v1/boards/")
    assert (response.status_code, set(response.json())) == (status, {"code", "detail", "fields"})


def test_the_containers_use_only_commands_and_variables_that_exist():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    ours = [service for service in services.values() if "build" in service]
    commands = [json.loads(re.search(r"^CMD (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])]
    commands += [service["command"] for service in ours]
    commands += [test[2:] for service in ours if (test := service["healthcheck"]["test"])[1] == "sextant"]
    for name, *arguments in commands:
        load_command_class(get_commands()[name], name).create_parser("sextant", name).parse_args(arguments)
    source = "".join(file.read_text() for file in (ROOT / "leaderboard" / "settings").glob("*.py"))
    assert len(ours) == 3
    assert [name for service in ours for name in service["environment"] if f'"{name}"' not in source] == []
    # A list of names would fall behind, and a setting such as SEXTANT_SIGNUP=closed would then do nothing.
    assert [service["env_file"] for service in ours] == [".env"] * 3
    assert all("healthcheck" in service for service in services.values())


def test_compose_has_no_default_for_a_secret():
    assert set(re.findall(r"\$\{\w*(?:PASSWORD|SECRET)\w*(..)", (ROOT / "compose.yaml").read_text())) == {":?"}
