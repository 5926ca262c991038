"""Run model-written Python under bubblewrap, and never without it."""

import builtins
import marshal
import os
import secrets
import shutil
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from evaluation.data import paths
from evaluation.errors import EvaluationError, failing_as, last_line
from evaluation.scorers.syscall_filter import syscall_filter

PASSED = "passed"
TIMED_OUT = "timed out"

_DRIVER = Path(__file__).with_name("sandbox_driver.py")
_SYSTEM_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
# Python is mounted under a name of its own, since it is often installed in a home folder.
_PREFIX = Path("/python")
_ENVIRONMENT = {"PYTHONHOME": str(_PREFIX), "LD_LIBRARY_PATH": f"{_PREFIX}/{sys.platlibdir}", "PYTHONHASHSEED": "0"}
# A program can name its own exception after test data, so only these names are passed on.
_EXCEPTIONS = {
    name for name, kind in vars(builtins).items() if isinstance(kind, type) and issubclass(kind, BaseException)
}


class SandboxError(EvaluationError):
    """The sandbox is missing or broke. That says nothing about the code, so it is never scored."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    # CPU time is the real limit, so that a busy machine changes no verdict. Wall time ends code that sleeps.
    cpu_seconds: int = 5
    wall_seconds: float = 30
    memory_bytes: int = 2**30
    # This limits what the code prints, and each file that it writes.
    output_bytes: int = 4 * 2**20
    tmp_bytes: int = 16 * 2**20


DEFAULT_LIMITS = Limits()


def require_sandbox() -> None:
    """Bubblewrap may be installed and still be unable to run, as in many containers."""
    if (outcome := run_python("import collections, hashlib, math, re, typing")) != PASSED:
        raise SandboxError(f"Python's standard library does not work in the bubblewrap sandbox ({outcome}).")


def run_python(*parts: str, limits: Limits = DEFAULT_LIMITS, pipes: Sequence[int] = ()) -> str:
    """Run the parts in order: "passed" if the last one reaches its end, else "timed out" or "failed: REASON".

    Each part sees the names of those before it, and cannot rebind them there. `pipes` stay open inside.
    """
    bubblewrap = shutil.which("bwrap")
    if not bubblewrap:
        raise SandboxError("Model-written code runs only under bubblewrap, which is not installed. Install it (Linux).")
    if not (rules := syscall_filter()):
        raise SandboxError("Model-written code runs only on x86-64 or ARM64, where the sandbox can limit processes.")
    # The token proves that the code reached its end. No exit status or printed word can stand in for it.
    token = secrets.token_hex(16)
    job = marshal.dumps((parts, token, asdict(limits)))
    with failing_as(SandboxError, "The bubblewrap sandbox cannot start", OSError):
        status, log, report = _launch(bubblewrap, rules, job, limits, pipes)
    if not log.endswith("ready\n") or (status is not None and status < 0):
        reason = last_line(log.removesuffix("ready\n"))[:300] or "it stopped without a message"
        raise SandboxError(f"The bubblewrap sandbox cannot run here ({reason}). It needs user namespaces.")
    if report == token:
        return PASSED
    if status in (None, 128 + signal.SIGXCPU):
        return TIMED_OUT
    return f"failed: {report if report in _EXCEPTIONS else 'ended early'}"


def _launch(
    bubblewrap: str, rules: bytes, job: bytes, limits: Limits, pipes: Sequence[int]
) -> tuple[int | None, str, str]:
    """The exit status (None after the wall time), what was logged before the code ran, and the driver's report."""
    with tempfile.TemporaryFile(buffering=0) as rules_file, tempfile.TemporaryFile() as report:
        rules_file.write(rules)
        rules_file.seek(0)
        command = [bubblewrap, "--seccomp", str(rules_file.fileno()), *_confinement(limits)]
        try:
            done = subprocess.run(
                [*command, f"{_PREFIX}/bin/python", "-S", "-P", "-B", "-X", "utf8", "-c", _DRIVER.read_text()],
                input=job,
                stdout=report,
                stderr=subprocess.PIPE,
                env={},
                pass_fds=[rules_file.fileno(), *pipes],
                timeout=limits.wall_seconds,
                check=False,
            )
            status, log = done.returncode, done.stderr
        except subprocess.TimeoutExpired as expired:
            status, log = None, expired.stderr or b""
        report.seek(0)
        return status, log.decode(errors="replace"), report.read(100).decode(errors="replace")


def _confinement(limits: Limits) -> list[str]:
    arguments = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"]
    arguments += ["--size", str(limits.tmp_bytes), "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for name, value in _ENVIRONMENT.items():
        arguments += ["--setenv", name, value]
    arguments += ["--ro-bind", str(Path(sys.executable).resolve()), f"{_PREFIX}/bin/python"]
    mounts = {Path(folder): Path(folder) for folder in _SYSTEM_LIBRARIES}
    mounts |= {_PREFIX / folder: Path(sys.base_prefix, folder) for folder in ("lib", sys.platlibdir)}
    private = _private_folders()
    for inside, outside in mounts.items():
        source = outside.resolve()
        arguments += ["--ro-bind-try", str(source), str(inside)]
        for folder in private:
            if source in folder.parents:
                hidden = str(inside / folder.relative_to(source))
                arguments += ["--tmpfs", hidden, "--remount-ro", hidden]
    return [*arguments, "--remount-ro", "/"]


def _private_folders() -> list[Path]:
    """The folders that must stay hidden even if they lie among the libraries, innermost first."""
    folders: list[str | Path] = [
        Path(__file__).parents[2],
        paths.home(),
        sys.prefix,
        *site.getsitepackages([sys.base_prefix]),
    ]
    if mirror := os.environ.get("SEXTANT_DATA_MIRROR"):
        folders.append(mirror)
    resolved = {Path(folder).expanduser().resolve() for folder in folders}
    return sorted(filter(Path.is_dir, resolved), reverse=True)
