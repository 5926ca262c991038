"""The manual's examples run, and it names every option and setting."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from evaluation import suites

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, flags=re.DOTALL)


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: f"{len(code.splitlines())}-lines")
def test_a_python_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    assert names["run"].scores.overall


def test_the_example_suite_loads(tmp_path):
    [text] = blocks("toml")
    (tmp_path / "mine.toml").write_text(text)
    assert suites.load(tmp_path / "mine.toml").name == "mine"


@pytest.mark.parametrize("name", [name for name, app in get_commands().items() if app == "leaderboard.cli"])
def test_a_command_and_its_options_are_documented(name):
    parser = load_command_class("leaderboard.cli", name).create_parser("sextant", name)
    options = set(re.findall(r"--[a-z-]+[a-z]", parser.format_usage())) - {"--help"}
    assert [one for one in (f"sextant {name}", *options) if one not in MANUAL] == []


def test_every_environment_variable_is_documented():
    source = "\n".join(
        file.read_text() for package in ("evaluation", "leaderboard") for file in (ROOT / package).rglob("*.py")
    )
    assert [
        name for name in set(re.findall(r'"(SEXTANT_\w+|\w+_API_KEY|\w+_URL)"', source)) if name not in MANUAL
    ] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in file.read_text().lower(), (page.name, anchor)
