"""The manual's examples run, and it names every option and setting."""

import re
from pathlib import Path

import pytest

from evaluation import scenarios, suites
from tests.compatibility.surface import command_parsers, parser_facts, variables

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, flags=re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: f"{len(code.splitlines())}-lines")
def test_a_python_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, names := {})
    assert names["run"].scores.overall


def test_the_example_suite_loads(tmp_path):
    [text] = blocks("toml")
    (tmp_path / "mine.toml").write_text(text)
    assert suites.load(tmp_path / "mine.toml").name == "mine"


@pytest.mark.parametrize(("name", "parser"), command_parsers().items(), ids=command_parsers())
def test_a_command_and_its_options_are_documented(name, parser):
    offered = re.findall(
        r"(sextant [a-z_ ]+): can be called|takes (--[a-z-]+)", "\n".join(parser_facts(f"sextant {name}", parser))
    )
    assert [one for one in map("".join, offered) if one not in MANUAL and one != "--help"] == []


def test_every_environment_variable_is_documented():
    assert [name for name in variables() if name not in MANUAL] == []


def test_every_benchmark_is_credited():
    credits = (ROOT / "docs/credits.md").read_text()
    downloaded = [one for one in map(scenarios.get, scenarios.names()) if one.source]
    assert [one.name for one in downloaded if f"`{one.name}`" not in credits or one.credit not in credits] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            file = page.parent / target if target else page
            assert file.exists(), (page.name, target)
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in file.read_text().lower(), (page.name, anchor)
