"""How a name picks its backend, what each backend needs, and the two kinds of plugin."""

from pathlib import Path

import pytest

import evaluation
from evaluation import adapters
from evaluation.adapters import API, LOCAL, ModelSpec, backend_for
from evaluation.adapters.backend import Host
from evaluation.errors import ModelError
from tests.support.fake_hub import COMMIT

PLUGIN = """
from evaluation.adapters import Backend, Needs

def make(model):
    return ("made", model)

class Echo(Backend):
    options = ("base_url", "timeout")

    def needs(self, spec, device="cpu"):
        return Needs(is_remote=bool(spec.base_url))

    def open(self, spec):
        return (spec.model, spec.base_url, spec.timeout)

ECHO = Echo()
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "offered_backends.py").write_text(PLUGIN)
    (folder := tmp_path / "offered-1.dist-info").mkdir()
    (folder / "METADATA").write_text("Name: offered\nVersion: 1\n")
    targets = {"plain": "make", "by-class": "Echo", "by-instance": "ECHO", "openai": "ECHO"}
    lines = [f"{kind} = offered_backends:{target}" for kind, target in targets.items()]
    (folder / "entry_points.txt").write_text("\n".join(["[sextant.adapters]", *lines]))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(adapters._KINDS, "_loaded", {})


@pytest.mark.parametrize(
    ("spec", "backend"),
    [
        (ModelSpec("org/model"), LOCAL),
        (ModelSpec(Path("openai:folder")), LOCAL),
        (ModelSpec(" openai:model"), API),
        (ModelSpec("OpenAI:model"), API),
        (ModelSpec("llama3:8b", base_url="http://localhost/v1"), API),
        (ModelSpec("plain:8b", base_url="http://localhost/v1"), API),
    ],
)
def test_a_name_and_an_address_pick_the_backend(plugins, spec, backend):
    assert backend_for(spec) is backend


@pytest.mark.parametrize("kind", ["by-class", "by-instance"])
def test_a_plugins_backend_gets_the_options_that_it_takes_and_no_others(plugins, kind):
    assert evaluation.load_model(f"{kind}:a:b", base_url="there", timeout=5) == ("a:b", "there", 5)
    with pytest.raises(ModelError, match="The option dtype is only for local models"):
        evaluation.load_model(f"{kind}:a", dtype="float16")


def test_a_plugin_that_is_only_a_callable_gets_the_name(plugins):
    assert evaluation.load_model("plain:a:b") == ("made", "a:b")
    with pytest.raises(ModelError, match="The option timeout is only for models behind an API"):
        evaluation.load_model("plain:a", timeout=5)


def test_prompts_are_taken_to_leave_the_machine_unless_the_backend_says_that_they_stay(plugins):
    specs = map(ModelSpec, ["plain:a", "openai:a", "by-class:a", "baseline:random", "org/model"])
    assert [backend_for(spec).needs(spec).is_remote for spec in specs] == [True, True, False, False, False]


def test_a_pinned_model_says_what_it_needs_on_each_device_before_any_download(fake_hub, tiny_llama):
    fake_hub.add("org/large", tiny_llama, gated="manual", safetensors={"parameters": {"BF16": 10**9}, "total": 10**9})
    spec = LOCAL.pin(ModelSpec("ORG/Large"), Host()).spec
    on_cpu, on_gpu = LOCAL.needs(spec, "cpu"), LOCAL.needs(spec, "cuda")
    assert (spec.name, spec.revision, fake_hub.downloads()) == ("org/large", COMMIT, set())
    assert (on_cpu.memory_bytes, on_gpu.memory_bytes, on_cpu.hub_token) == (5.5e9, 3.1e9, True)


def test_a_spec_does_not_print_its_key():
    assert "secret" not in repr(ModelSpec("openai:a", api_key="secret"))
