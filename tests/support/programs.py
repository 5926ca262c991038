import os
import shutil
import time

import pytest


def require_program(*names, extra_path=""):
    """The first of these programs that is installed. Without one the test skips, or fails in CI."""
    path = os.pathsep.join([os.environ["PATH"], extra_path])
    if program := next(filter(None, (shutil.which(name, path=path) for name in names)), None):
        return program
    give_up = pytest.fail if os.environ.get("SEXTANT_TEST_REQUIRE_PROGRAMS") else pytest.skip
    return give_up(f"{names[0]} is not installed")


def wait_for(condition, seconds=60, describe=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Nothing happened for {seconds} s. {describe()}"
        time.sleep(0.1)
    return result
