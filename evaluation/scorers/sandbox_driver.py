"""The program inside the sandbox. It has only the standard library, and imports little, since it starts often."""

import marshal
import os
import resource
import sys


def main() -> None:
    parts, token, limits = marshal.loads(sys.stdin.buffer.read())
    # The soft limit sends SIGXCPU, which tells a time-out from a crash.
    resource.setrlimit(resource.RLIMIT_CPU, (limits["cpu_seconds"], limits["cpu_seconds"] + 1))
    for kind, limit in (
        (resource.RLIMIT_AS, limits["memory_bytes"]),
        (resource.RLIMIT_FSIZE, limits["output_bytes"]),
        (resource.RLIMIT_NOFILE, 64),
        (resource.RLIMIT_CORE, 0),
    ):
        resource.setrlimit(kind, (limit, limit))
    if any("random" in part for part in parts):
        import random

        # Some tests draw their inputs, and a verdict must be repeatable.
        random.seed(0)
    sys.modules["solution"] = type(sys)("solution")
    namespace = {"__name__": "solution"}

    report = os.dup(1)
    os.dup2(os.open("/tmp/.output", os.O_WRONLY | os.O_CREAT), 1)
    os.write(2, b"ready\n")
    # From here on the code cannot reach the log, so it cannot pose as a broken sandbox.
    os.dup2(1, 2)
    outcome = token
    try:
        for part in parts:
            namespace = dict(namespace)
            exec(part, namespace)
    except BaseException as error:
        outcome = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins")
    os.write(report, outcome.encode())
    os._exit(0)


if __name__ == "__main__":
    main()
