"""The example package, built and installed as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evaluation import RunRecord, scenarios
from evaluation.errors import SuiteError

EXAMPLE = Path(__file__).parents[2] / "examples/plugin"
RELEASED = Path(__file__).parents[1] / "compatibility/releases/1.0.0/plugin"


@pytest.mark.parametrize(
    ("package", "turns"), [(EXAMPLE, ["draft", "answer"]), (RELEASED, ["answer"])], ids=["today", "1.0"]
)
def test_an_installed_package_adds_one_of_each_kind(tmp_path, package, turns):
    install = [
        "pip",
        "install",
        "--quiet",
        "--no-index",
        "--no-build-isolation",
        "--target",
        tmp_path / "site",
        package,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    done = subprocess.run(
        [
            sys.executable,
            "manage.py",
            "evaluate",
            "mirror:mine",
            "--suite",
            package / "suite.toml",
            "--json",
            "--out",
            tmp_path / "run",
        ],
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site"), "SEXTANT_HOME": str(tmp_path / "home")},
        cwd=EXAMPLE.parents[1],
        capture_output=True,
        check=True,
    )
    result = json.loads(done.stdout)
    assert (result["model"], result["overall"]["value"]) == ("mirror:mine", 1)
    assert result["scenarios"]["backwards"]["perturbed"] == {"robustness": 50}
    assert result["scenarios"]["backwards"]["metrics"]["letters_in_place"]["value"] == 1
    assert [turn.purpose for turn in RunRecord.load(tmp_path / "run").predictions[0].all_turns] == turns


@pytest.fixture
def offer(tmp_path, monkeypatch):
    def write(line):
        (folder := tmp_path / "offered-1.dist-info").mkdir()
        (folder / "METADATA").write_text("Name: offered\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[sextant.scenarios]\n{line}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return write


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("no_such_module:THING", "Cannot load the scenario odd from no_such_module:THING: No module named"),
        ("json:loads", "json:loads is not a scenario named odd"),
        ("evaluation.scenarios.piqa:SCENARIO", "is not a scenario named odd"),
    ],
)
def test_a_broken_plugin_is_named_and_breaks_nothing_else(offer, target, message):
    offer(f"odd = {target}")
    assert {"odd", "mmlu"} <= set(scenarios.names())
    with pytest.raises(SuiteError, match=message):
        scenarios.get("odd")


def test_a_plugin_cannot_replace_a_shipped_scenario(offer):
    offer("mmlu = json:loads")
    assert scenarios.get("mmlu").title == "MMLU"
