"""`python -m tests.compatibility.record_release`: use this release for real, and keep what it stores and offers."""

import gzip
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from importlib import metadata
from pathlib import Path

import django

from evaluation.scenarios.mmlu import SOURCE as MMLU
from tests.support.site import Site, sextant

HERE = Path(__file__).parent
RELEASES = HERE / "releases"
MODEL = "distilbert/distilgpt2"
TOKEN_FILE = "token.txt"
FLAG_AND_UPLOAD = """
from pathlib import Path
from leaderboard.accounts.models import User
from leaderboard.moderation import services as moderation
from leaderboard.runs.models import Run
from leaderboard.uploads import services as uploads

run, admin = Run.objects.get(model__name="distilbert/distilgpt2"), User.objects.get(username="admin")
moderation.file_complaint(User.objects.get(username="submitter"), run, "A report to keep.")
moderation.moderate(admin, run, "flag", "A flag to keep.")
file = Path("examples/support-questions.csv")
uploads.make_board(uploads.receive(file.read_bytes(), file.name), "own", is_private=False)
"""


def run(*arguments, **environment):
    done = sextant(*arguments, **environment)
    if done.returncode:
        sys.exit(done.stderr)


def use_a_site(scratch, out):
    suite = HERE / "suite.toml"
    run("evaluate", MODEL, "--suite", suite, "--out", out / "record")
    run("evaluate", "baseline:random", "--suite", suite, "--out", scratch / "shipped")
    # The site finds only the data that the suite reads, so that nobody's published votes end up in its database.
    for path in MMLU.files:
        (file := scratch / "mirror" / MMLU.repo / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(MMLU.read(path))
    (scratch / "votes.csv").write_text("Model A,Model B,Winner\nsmall,large,B\nlarge,small,tie\n")
    folders = {"SEXTANT_FIXTURES": str(scratch / "shipped"), "SEXTANT_DATA_MIRROR": str(scratch / "mirror")}
    with Site(scratch, **folders, SEXTANT_SNAPSHOT_HOURS="0") as site:
        site.sql("UPDATE benchmarks_suiteversion SET status = 'active' WHERE name = 'kept'")
        assert site.follow(site.submit(MODEL, suite="kept"))[-1]["status"] == "finished"
        for arguments in (
            ("shell", "--command", FLAG_AND_UPLOAD),
            ("import_results", HERE.parent / "data/lm-eval-run"),
            ("import_votes", scratch / "votes.csv", "--arena", "kept-votes"),
            ("round", "open"),
            ("snapshot", "create", "--suite", "kept", "--out", out / "snapshot.zip"),
        ):
            run(*arguments, **site.environment)
        runs = [f"runs/{listed['id']}/" for listed in site.http.get("/api/v1/runs/").json()["results"]]
        routes = ["boards/kept/", "snapshots/1/", "submissions/1/", *runs, *(f"{route}predictions/" for route in runs)]
        answers = {route: site.http.get(f"/api/v1/{route}").raise_for_status().json() for route in routes}
        (out / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).replace(site.url, "").encode()))
        (out / TOKEN_FILE).write_text(f"{site.token}\n")
    with closing(sqlite3.connect(site.home / "sextant.sqlite3")) as database:
        database.execute("VACUUM INTO ?", [str(scratch / "whole")])
    (out / "database.sqlite3.gz").write_bytes(gzip.compress((scratch / "whole").read_bytes()))


def main():
    if (folder := RELEASES / metadata.version("sextant")).exists():
        sys.exit(f"{folder} exists, and a release is recorded once. Raise the version.")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"DJANGO_SETTINGS_MODULE": "leaderboard.settings", "SEXTANT_HOME": f"{scratch}/own"}
        django.setup()
        from tests.compatibility.surface import current_schema, current_surface

        (out := Path(scratch, "release")).mkdir()
        use_a_site(Path(scratch), out)
        (out / "openapi.json").write_text(json.dumps(current_schema(), indent=1, default=str) + "\n")
        (out / "surface.txt").write_text("\n".join(current_surface()) + "\n")
        shutil.copytree(out, folder)
    print(f"Recorded {folder}")


if __name__ == "__main__":
    main()
