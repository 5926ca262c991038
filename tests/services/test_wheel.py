"""The built wheel, in an environment of its own outside the checkout."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from evaluation.snapshots.suite_toml import to_toml
from tests.support.site import FIXTURES, Site, sextant
from tests.support.trial import SUITE

ROOT = Path(FIXTURES).parent


def install_wheel(folder):
    """The dependencies are borrowed from this environment, to save minutes. Sextant comes from the wheel alone."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True)
    venv.create(folder / "env", symlinks=True)
    python, [wheel] = folder / "env/bin/python", folder.glob("*.whl")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel], check=True)
    [packages] = folder.glob("env/lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = "import evaluation, leaderboard; print(evaluation.__file__, leaderboard.__file__)"
    found = subprocess.check_output([python, "-c", where], cwd=folder, text=True).split()
    assert all(Path(file).is_relative_to(packages) for file in found), found
    return folder / "env/bin/sextant"


def test_it_serves_the_whole_site_and_evaluates_with_no_benchmark_data(tmp_path, monkeypatch, fake_hub, tiny_llama):
    program = install_wheel(tmp_path)
    monkeypatch.chdir(tmp_path)
    fake_hub.add("org/tiny", tiny_llama)
    settings = {"SEXTANT_FIXTURES": "", "SEXTANT_DATA_MIRROR": str(tmp_path / "none"), "SEXTANT_SNAPSHOT_HOURS": "0"}
    with Site(tmp_path, program=program, **settings) as site:
        assert site.http.get("/api/v1/runs/").json()["count"] == len(list(Path(FIXTURES).rglob("run.json")))
        for url in "/", "/boards/core/", "/boards/dynamic/", "/boards/prompts/", "/accounts/login/", "/api/docs/":
            files = re.findall(r'"(/static/[^"]+)"', site.http.get(url).raise_for_status().text)
            assert {site.http.get(file).status_code for file in files} == {200}, url
        assert site.http.get("/static/admin/css/base.css").status_code == 200
        refused = site.follow(site.submit("org/tiny", suite="core"))[-1]
        assert (refused["status"], "cannot get the data of the suite core" in refused["reason"]) == (
            "rejected",
            True,
        ), refused
        # A sample of quick has the same scenarios, and a seventh of its questions.
        (tmp_path / "trial.toml").write_text(to_toml(SUITE))
        added = sextant("add_suite", tmp_path / "trial.toml", "--public", program=program, **site.environment)
        assert added.returncode == 0, added.stderr
        assert site.follow(site.submit("org/tiny", suite="trial"))[-1]["status"] == "finished"
        assert "org/tiny" in site.board("trial")
        assert "Traceback" not in site.log()
