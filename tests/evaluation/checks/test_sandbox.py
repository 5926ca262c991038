import sys

import pytest

from evaluation.scorers import sandbox
from evaluation.scorers.sandbox import Limits, SandboxError, require_sandbox, run_python
from tests.support.loopback import LoopbackServer
from tests.support.programs import require_program


@pytest.fixture
def bubblewrap():
    require_program("bwrap")


@pytest.mark.usefixtures("bubblewrap")
class TestInside:
    def test_it_is_this_version_of_python(self):
        require_sandbox()
        assert run_python(f"import sys; assert sys.hexversion == {sys.hexversion}") == "passed"

    @pytest.mark.parametrize(
        ("code", "outcome"),
        [
            ("assert 1 == 2, 'test data'", "failed: AssertionError"),
            ("def f(:", "failed: SyntaxError"),
            ("raise type('TestData', (KeyError,), {})", "failed: KeyError"),
            ("raise type('TestData', (KeyError,), {'__module__': 'builtins'})", "failed: ended early"),
            ("import sys; sys.exit(0)", "failed: SystemExit"),
            ("import os; print('passed', flush=True); os._exit(0)", "failed: ended early"),
            ("import os; os.abort()", "failed: ended early"),
            ("input()", "failed: EOFError"),
            ("bytearray(2**31)", "failed: MemoryError"),
            ("for _ in range(10): print('x' * 2**20)", "failed: OSError"),
            ("for n in range(10): open(f'/tmp/{n}', 'wb').write(bytes(3 * 2**20))", "failed: OSError"),
            ("import os; os.fork()", "failed: PermissionError"),
            ("import os; os.memfd_create('extra')", "failed: PermissionError"),
            ("import threading; threading.Thread().start()", "failed: RuntimeError"),
            ("open('/new', 'w')", "failed: OSError"),
            ("import pytest", "failed: ModuleNotFoundError"),
        ],
    )
    def test_code_that_fails_leaves_early_or_breaks_a_limit_does_not_pass(self, code, outcome):
        assert run_python(code, "assert True") == outcome

    def test_busy_and_sleeping_code_time_out(self):
        assert run_python("while True: pass", limits=Limits(cpu_seconds=1)) == "timed out"
        assert run_python("import time; time.sleep(20)", limits=Limits(wall_seconds=1)) == "timed out"

    def test_a_later_part_does_not_rebind_the_names_of_an_earlier_one(self):
        assert run_python("check = 1\ndef f(): return check", "check = 2\nassert f() == 1") == "passed"

    def test_random_draws_and_hashes_repeat(self):
        code = "import random, sys; assert random.random() == random.Random(0).random()"
        assert run_python(code, "assert not sys.flags.hash_randomization") == "passed"

    def test_a_server_on_loopback_is_out_of_reach(self):
        class Server(LoopbackServer):
            def answer(self, request):
                return 200, {}, b"hello"

        with Server() as server:
            outcome = run_python("from urllib.request import urlopen", f"urlopen({server.url!r}, timeout=2)")
        assert outcome == "failed: OSError"
        assert server.requests == []

    def test_files_outside_can_be_neither_read_nor_written(self, tmp_path):
        (note := tmp_path / "note").write_text("private")
        assert run_python(f"open({str(note)!r})") == "failed: FileNotFoundError"
        assert run_python(f"open({str(note)!r}, 'w')") == "failed: FileNotFoundError"
        assert note.read_text() == "private"

    def test_it_sees_only_read_only_libraries_and_a_fresh_tmp(self):
        code = f"""
import os, site
assert set(os.listdir('/')) <= {{'lib', 'lib64', 'usr', 'python', 'tmp'}}
assert not os.path.exists({__file__!r})
assert not any(os.listdir(folder) for folder in site.getsitepackages() if os.path.isdir(folder))
assert all(os.statvfs(folder).f_flag & os.ST_RDONLY for folder in ('/', '/usr/lib', '/python/lib'))
open('/tmp/mine', 'x')
"""
        assert [run_python(code), run_python(code)] == ["passed", "passed"]

    def test_data_that_lies_among_the_libraries_is_hidden(self, monkeypatch, tmp_path):
        (data := tmp_path / "data").mkdir()
        (data / "gold").write_text("42")
        monkeypatch.setenv("SEXTANT_DATA_MIRROR", str(data))
        monkeypatch.setattr(sandbox, "_SYSTEM_LIBRARIES", (*sandbox._SYSTEM_LIBRARIES, str(tmp_path)))
        assert run_python(f"import os; assert os.listdir({str(data)!r}) == []") == "passed"

    def test_the_environment_is_not_passed_on(self, monkeypatch):
        monkeypatch.setenv("PRIVATE_SETTING", "1")
        assert run_python("import os; assert not {'PRIVATE_SETTING', 'HOME', 'PATH'} & set(os.environ)") == "passed"


@pytest.mark.parametrize(
    ("script", "reason"),
    [(None, "not installed"), ("echo 'bwrap: no namespaces' >&2; exit 1", "no namespaces"), ("exit 0", "cannot run")],
)
def test_without_a_working_sandbox_nothing_runs_and_the_reason_is_given(monkeypatch, tmp_path, script, reason):
    if script:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SandboxError, match=reason):
        require_sandbox()
    with pytest.raises(SandboxError, match=reason):
        run_python(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert not (tmp_path / "ran").exists()
