import shutil
import subprocess

import pytest

import evaluation
from evaluation.adapters import confinement
from evaluation.adapters.base import Request
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.isolated.model import IsolatedModel
from evaluation.adapters.options import ModelSpec
from evaluation.data import paths
from evaluation.errors import EvaluatorCrashError
from evaluation.prompts import Exchange, Prompt
from tests.support.loopback import LoopbackServer
from tests.support.marks import slow_cases
from tests.support.programs import require_program


@pytest.fixture
def run_sandboxed(tmp_path):
    require_program("bwrap")
    if not confinement.sandbox_works():
        pytest.skip("bubblewrap cannot run here")

    def run(code):
        command = confinement.sandboxed(confinement.python_command("-c", code), [], tmp_path)
        return subprocess.run(command, env=confinement.environment(tmp_path), capture_output=True, text=True)

    return run


@pytest.mark.parametrize("sandbox", [True, *slow_cases(False)])
@pytest.mark.slow
def test_a_model_in_a_subprocess_gives_the_same_predictions(tiny_llama, sandbox, request):
    if sandbox:
        request.getfixturevalue("run_sandboxed")
    here = evaluation.evaluate(evaluation.load_model(tiny_llama, device="cpu"), "quick", limit=2)
    with IsolatedModel(locate(tiny_llama), ModelSpec("tiny", device="cpu"), timeout=120, sandbox=sandbox) as model:
        there = evaluation.evaluate(model, "quick", limit=2)
    assert there.predictions == here.predictions
    assert there.header.model_id == here.header.model_id


def test_an_evaluator_that_does_not_answer_in_time_is_killed(tiny_llama):
    model = IsolatedModel(locate(tiny_llama), ModelSpec("tiny"), timeout=0.01, sandbox=False)
    with pytest.raises(EvaluatorCrashError, match=r"no answer for 0\.01 seconds"), model:
        pass


def test_an_evaluator_that_takes_too_much_memory_is_killed(tiny_llama):
    model = IsolatedModel(locate(tiny_llama), ModelSpec("tiny"), timeout=120, sandbox=False, memory_bytes=10**8)
    with pytest.raises(EvaluatorCrashError, match=r"needed more than 0\.1 GB"), model:
        pass


@pytest.mark.slow
def test_a_chat_template_that_never_ends_is_killed(tiny_llama, tmp_path):
    folder = shutil.copytree(tiny_llama, tmp_path / "mine")
    endless = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    # It behaves on loading, which takes far longer than the limit that is tested.
    (folder / "chat_template.jinja").write_text("{% if 'spin' in messages[-1].content %}" + endless + "{% endif %}Hi")
    with IsolatedModel(
        locate(folder), ModelSpec("tiny", device="cpu", engine="plain"), timeout=120, sandbox=False
    ) as model:
        model._timeout = 0.5
        with pytest.raises(EvaluatorCrashError, match=r"no answer for 0\.5 seconds"):
            model.respond([Request(Prompt("", (), Exchange("spin", "Answer:")), max_tokens=1)])


def test_the_evaluator_is_given_no_secrets(monkeypatch, tmp_path):
    for name in ("HF_TOKEN", "DATABASE_URL", "CELERY_BROKER_URL", "SEXTANT_SECRET_KEY", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "secret")
    environment = confinement.environment(tmp_path)
    assert "secret" not in environment.values()
    assert environment["HF_HUB_OFFLINE"] == "1"


def test_the_sandbox_hides_the_sites_state(run_sandboxed):
    key = paths.home() / "secret-key"
    assert key.exists()
    assert "FileNotFoundError" in run_sandboxed(f"open({str(key)!r})").stderr


def test_the_sandbox_has_no_network(run_sandboxed):
    with LoopbackServer() as server:
        result = run_sandboxed(f"import urllib.request; urllib.request.urlopen({server.url!r}, timeout=5)")
    assert "URLError" in result.stderr
    assert not server.requests


def test_the_sandbox_holds_where_part_of_proc_is_covered_as_in_a_gpu_container(run_sandboxed, tmp_path):
    # The worker holds a secret, and its evaluator tries to read it and the worker's files through /proc.
    evaluator = """
import os, psutil, socket, sys
print(psutil.Process().memory_info().rss > 0, [name for _, name in socket.if_nameindex()])
for path in ("environ", "root/etc/passwd"):
    try:
        print(open(f"/proc/{sys.argv[1]}/{path}").read())
    except PermissionError:
        print("denied")
print(os.access("/proc/sys/kernel/hostname", os.W_OK))
"""
    worker = """
import os, subprocess, sys
from pathlib import Path
from evaluation.adapters import confinement
assert confinement.sandbox_works()
command = confinement.sandboxed(confinement.python_command("-c", sys.argv[1], str(os.getpid())), [], Path.cwd())
subprocess.run(command, env=confinement.environment(Path.cwd()), check=True)
"""
    container = ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "--tmpfs", "/proc/driver"]
    command = [*container, *confinement.python_command("-c", worker, evaluator)]
    environment = confinement.environment(tmp_path) | {"SEXTANT_SECRET_KEY": "secret"}
    result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.splitlines() == ["True ['lo']", "denied", "denied", "False"], result.stderr
