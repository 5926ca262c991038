import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.loopback import free_port
from tests.support.programs import require_program


@pytest.fixture
def postgres_url():
    debian = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    programs = Path(require_program("initdb", extra_path=debian)).parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=sextant", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-l", f"{folder}/log", "-o", f"-p {port} -h 127.0.0.1 -k {folder}")
        try:
            yield f"postgres://sextant@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    command = [
        require_program("redis-server", "valkey-server"),
        "--port",
        str(port),
        "--bind",
        "127.0.0.1",
        "--save",
        "",
    ]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        yield f"redis://127.0.0.1:{port}/0"
        server.terminate()
