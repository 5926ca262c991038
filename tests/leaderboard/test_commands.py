import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from evaluation import RunRecord
from tests.support.marks import slow_cases
from tests.support.site import sextant


def test_evaluate_prints_one_json_object_and_saves_the_record(tmp_path):
    result = sextant("evaluate", "baseline:random", "--limit", 3, "--json", "--out", tmp_path / "run")
    printed, scores = json.loads(result.stdout), RunRecord.load(tmp_path / "run").scores
    assert printed["overall"] == dict(scores.overall)
    assert printed["dimensions"]["fairness"] == dict(scores.dimensions["fairness"])
    assert printed["scenarios"]["grammar"]["instances"] == 3


def test_evaluate_prints_tables(tiny_llama, capsys):
    call_command("evaluate", str(tiny_llama), "--scenario", "grammar:reflexives", "--limit", "5")
    printed = capsys.readouterr().out
    assert all(
        text in printed for text in ("tiny-llama on grammar:reflexives", "5 instances", "95% interval", "Overall")
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "org/tiny", "--suite", "quik"], "Did you mean 'quick'?"),
        *slow_cases(
            (["evaluate", "org/tiny", "--scenario", "mmlu:anatomy"], "Correct SEXTANT_DATA_MIRROR"),
            (["evaluate", "org/missing"], "no public model org/missing"),
            (["evaluate", "org/tiny", "--out", "/dev/null/run"], "Cannot write the record"),
            (["evaluate", "org/tiny", "--device", "gpu"], "Choose from: cpu"),
            (["fetch"], "Correct SEXTANT_DATA_MIRROR"),
            (["up", "--port", "70000"], "from 0 to 65535"),
            (["worker"], "Run `sextant up` on it first"),
        ),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(fake_hub, tmp_path, arguments, message):
    result = sextant(*arguments, SEXTANT_DATA_MIRROR=str(tmp_path), SEXTANT_HOME=str(tmp_path / "home"))
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert message in line


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        result = sextant("up", "--port", taken.getsockname()[1])
    assert "Address already in use. Try another --port" in result.stderr


def test_a_database_url_that_is_not_one_is_named():
    assert sextant("up", DATABASE_URL="foo").stderr.startswith("Error: DATABASE_URL must look like")


@pytest.mark.slow
def test_a_worker_whose_device_fails_its_check_stops(tmp_path):
    sextant("create_token", "first", SEXTANT_HOME=str(tmp_path))
    result = sextant("worker", "--device", "cuda:99", SEXTANT_HOME=str(tmp_path))
    assert (result.returncode, "takes no work. The device check failed: torch finds no" in result.stderr) == (1, True)


def test_a_home_that_cannot_be_written_is_named():
    assert "Set SEXTANT_HOME" in sextant("up", SEXTANT_HOME="/dev/null/home").stderr


def test_fetch_checks_every_pinned_file(mirror, capsys):
    call_command("fetch")
    assert "mmlu: 114 files" in capsys.readouterr().out


def test_manage_py_is_the_same_program():
    manage = subprocess.run([sys.executable, Path(__file__).parents[2] / "manage.py"], capture_output=True, text=True)
    assert "sextant up" in manage.stdout == sextant("--help").stdout


@pytest.mark.slow
def test_neither_the_site_nor_the_worker_imports_torch():
    code = (
        "import os, sys, django.core.wsgi; os.environ['DJANGO_SETTINGS_MODULE'] = 'leaderboard.settings'; "
        "django.core.wsgi.get_wsgi_application(); "
        "import leaderboard.urls, leaderboard.submissions.tasks; print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers"} & set(modules)
