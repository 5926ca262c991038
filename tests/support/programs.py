import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx2
import pytest


def require_program(*names, extra_path=""):
    """The first of these programs that is installed. Without one the test skips, or fails in CI."""
    path = os.pathsep.join([os.environ["PATH"], extra_path])
    if program := next(filter(None, (shutil.which(name, path=path) for name in names)), None):
        return program
    give_up = pytest.fail if os.environ.get("SEXTANT_TEST_REQUIRE_PROGRAMS") else pytest.skip
    return give_up(f"{names[0]} is not installed")


def wait_for(condition, seconds=60, describe=lambda: "", pause=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Nothing happened for {seconds} s. {describe()}"
        time.sleep(pause)
    return result


@contextmanager
def serving(command, port, health, log, environment=None):
    def is_up():
        assert server.poll() is None, log.read_text()
        with suppress(httpx2.HTTPError):
            return client.get(f"http://127.0.0.1:{port}{health}").is_success

    arguments = list(map(str, command))
    with (
        httpx2.Client(trust_env=False) as client,
        log.open("w") as output,
        subprocess.Popen(arguments, stdout=output, stderr=output, env=environment) as server,
    ):
        try:
            wait_for(is_up, 300, log.read_text)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            # Ollama needs the chance to end the process that runs its model.
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(20)
            server.kill()
