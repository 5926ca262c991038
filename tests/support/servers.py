"""Real PostgreSQL and Redis servers on loopback, which a test can stop and start."""

import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import redis

from tests.support.loopback import free_port
from tests.support.programs import require_program, wait_for


class Postgres:
    def __init__(self, *settings, parent=None):
        debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
        self._programs = Path(require_program("initdb", extra_path=debian)).parent
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._port, self._settings, self._parent = free_port(), settings, parent
        self.url = f"postgres://sextant@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="sextant-postgres-", dir=self._parent)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "--auth=trust", "--username=sextant", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder}" + "".join(f" -c {one}" for one in self._settings)
        self._run("pg_ctl", "start", "-l", f"{self._folder}/log", "-o", options)

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)


class Redis:
    """It saves nothing, so it starts empty each time."""

    def __init__(self):
        self._program, self._port = require_program("redis-server", "valkey-server"), free_port()
        self.url = f"redis://127.0.0.1:{self._port}/0"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [self._program, "--port", str(self._port), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, cwd=tempfile.gettempdir(), stdout=subprocess.DEVNULL)
        wait_for(self._answers, 30)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        with suppress(redis.ConnectionError):
            return redis.from_url(self.url).ping()
