"""A real `sextant up`, in a home of its own."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache, cached_property
from pathlib import Path

import httpx2
import psutil
import psycopg

from evaluation.adapters import loadable
from evaluation.data import paths
from tests.support.programs import wait_for

SEXTANT = str(Path(sys.executable).with_name("sextant"))
FIXTURES = str(Path(__file__).parents[2] / "fixtures")
DATABASE_FILE = "sextant.sqlite3"
OPEN = ("validating", "queued", "running")


def sextant(*arguments, program=SEXTANT, **environment):
    return subprocess.run(
        [program, *map(str, arguments)], env=os.environ | environment, capture_output=True, text=True, check=False
    )


@cache
def migrated_database():
    home = Path(os.environ["SEXTANT_HOME"]) / "migrated"
    sextant("migrate", SEXTANT_HOME=str(home)).check_returncode()
    return home / DATABASE_FILE


class Site:
    def __init__(self, folder, *options, program=SEXTANT, **environment):
        """It loads one shipped run, unless SEXTANT_FIXTURES names others."""
        self._program, self._options = program, options or ("--device", "cpu")
        self.home = folder / "home"
        self.environment = {"SEXTANT_HOME": str(self.home), "SEXTANT_FIXTURES": f"{FIXTURES}/quick/gpt2", **environment}
        # Without a mirror, `up` would download the published boards. One that lacks every file forbids that.
        self.environment.setdefault(
            "SEXTANT_DATA_MIRROR", os.environ.get("SEXTANT_DATA_MIRROR") or str(folder / "none")
        )
        self.environment.setdefault("SEXTANT_PAGE_RATE", "10000/second")
        self._log = folder / "up.log"

    def with_head_start(self):
        """Give it the migrated database and the list of loadable models, which take a new site many seconds to make."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        loadable.supported()
        for file in paths.home().glob("loadable-by-transformers-*.json"):
            shutil.copy(file, self.home)
        shutil.copy(migrated_database(), self.home)
        return self

    def __enter__(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [self._program, "up", "--port", "0", *self._options],
                env=os.environ | self.environment,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            self.url = wait_for(self._announced_url, 120, self.log)
        except BaseException:
            self.stop()
            raise
        self.http = httpx2.Client(base_url=self.url, trust_env=False, timeout=30)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.stop()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(30)

    def log(self):
        return self._log.read_text()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def sql(self, query):
        url = self.environment.get("DATABASE_URL")
        database = psycopg.connect(url) if url else sqlite3.connect(self.home / DATABASE_FILE, timeout=20)
        with closing(database):
            cursor = database.execute(query)
            rows = cursor.fetchall() if cursor.description else None
            database.commit()
        return rows

    @cached_property
    def token(self):
        return sextant("create_token", "submitter", program=self._program, **self.environment).stdout.strip()

    def post(self, model, token=None, **fields):
        return self.http.post(
            "/api/v1/submissions/",
            json={"model": model, "suite": "quick", **fields},
            headers={"Authorization": f"Bearer {token or self.token}"},
        )

    def submit(self, model, **fields):
        response = self.post(model, **fields)
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def status(self, submission_id):
        return self.http.get(f"/api/v1/submissions/{submission_id}/").json()

    def follow(self, submission_id, until=lambda status: status["status"] not in OPEN):
        """Every status seen, up to the first that satisfies `until`."""
        seen = []
        wait_for(lambda: seen.append(self.status(submission_id)) or until(seen[-1]), 300, self.log, pause=0.3)
        return seen

    def board(self, suite="quick"):
        return {row["model"]: row for row in self.http.get(f"/api/v1/boards/{suite}/").json()["results"]}

    def _announced_url(self):
        assert self.process.poll() is None, self.log()
        found = re.search(r"running at (http\S+)/", self.log())
        return found and found[1]
