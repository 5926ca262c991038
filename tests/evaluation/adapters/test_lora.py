"""LoRA adapters, on a base that is pinned, checked and cached like any model."""

import shutil

import pytest
from safetensors.torch import load_file, save_file

import evaluation
from evaluation.adapters import hub
from evaluation.adapters.backend import Host
from evaluation.adapters.base import Request
from evaluation.adapters.checkpoints import download, locate
from evaluation.adapters.confinement import sandbox_works
from evaluation.adapters.local_backend import LocalBackend
from evaluation.adapters.model_cache import Revision, reserved
from evaluation.adapters.options import ModelSpec
from evaluation.errors import ModelError
from evaluation.prompts import Exchange, Prompt
from tests.support.fake_hub import COMMIT
from tests.support.reference import Reference
from tests.support.tiny_models import CHAT_TEMPLATE, edit_json, save_tiny_adapter, save_tiny_model

PAIRS = [("The tide was out", " at noon"), ("The tide was in", " by dusk")]
BASE_COMMIT, LATER_COMMIT = "1" * 40, "2" * 40


@pytest.fixture
def adapter(tiny_llama, tmp_path):
    save_tiny_adapter(tmp_path / "adapter", tiny_llama, "org/base")
    return tmp_path / "adapter"


@pytest.fixture
def published(fake_hub, adapter, tiny_llama):
    counts = {"parameters": {"BF16": 1000}, "total": 1000}
    fake_hub.add("org/base", tiny_llama, commit=BASE_COMMIT, safetensors=counts)
    fake_hub.add("org/adapter", adapter, {"training_args.bin": b"", "adapter_model.bin": b""})
    return fake_hub


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("llama", {"use_dora": True, "use_rslora": True, "lora_alpha": 3}),
        ("llama", {"target_modules": ["q_proj"], "modules_to_save": ["lm_head", "embed_tokens"]}),
        ("llama", {"added_tokens": ["tide", "noon", "dusk", "<a>", "<b>"]}),
        ("gpt2", {"fan_in_fan_out": True}),
    ],
    ids=["lora", "dora", "whole layers", "added tokens", "gpt2"],
)
def test_an_adapter_scores_as_peft_does(tmp_path, kind, settings):
    base, folder = save_tiny_model(tmp_path / "base", kind), tmp_path / "adapter"
    adapted = save_tiny_adapter(folder, base, **settings)
    model = evaluation.load_model(folder, device="cpu")
    scores = model.score(PAIRS)
    assert Reference(folder if "added_tokens" in settings else base, adapted).largest_difference(PAIRS, scores) < 2e-4
    assert scores != evaluation.load_model(base, device="cpu").score(PAIRS)
    assert (model.setup.settings.engine, model.setup.model.base) == ("prefix-tree", "base")


def test_the_commit_of_the_base_is_part_of_the_identity_and_can_be_asked_for(published, tiny_llama):
    first = evaluation.load_model("org/adapter").setup
    assert (first.model.revision, first.model.base, first.model.base_revision) == (COMMIT, "org/base", BASE_COMMIT)
    assert not any(file.endswith(".bin") for file in published.downloads())
    published.add("org/base", tiny_llama, commit=LATER_COMMIT)
    assert evaluation.load_model("org/adapter").setup.model_id != first.model_id
    assert evaluation.load_model("org/adapter", revision=f"{COMMIT}+{BASE_COMMIT}").setup.model_id == first.model_id
    with pytest.raises(ModelError, match="is not an adapter"):
        locate("org/base", f"main+{BASE_COMMIT}")


def test_an_adapter_may_pin_its_own_base(published, adapter, tiny_llama):
    published.add("org/base", tiny_llama, commit=LATER_COMMIT)
    edit_json(adapter / "adapter_config.json", revision=BASE_COMMIT)
    published.add("org/adapter", adapter)
    assert hub.resolve("org/adapter").info.base_revision == BASE_COMMIT


def test_during_an_outage_an_adapter_loads_on_the_base_that_it_had(published):
    online = locate("org/adapter")
    published.outage = 503
    offline = locate("org/adapter")
    assert (offline.folder, offline.adapter, offline.info.base_revision) == (online.folder, online.adapter, BASE_COMMIT)


def test_the_base_counts_towards_every_limit_and_is_cached_once(published, tiny_llama):
    model, base = hub.resolve("org/adapter"), hub.resolve("org/base")
    assert published.downloads() == {"adapter_config.json"}
    assert (model.info.parameters, model.dtype) == (1000, "bfloat16")
    assert model.download_bytes == base.download_bytes + model.own_bytes
    with pytest.raises(ModelError, match="the model cache is limited"), reserved(model, base.download_bytes):
        pass
    with reserved(model, model.download_bytes):
        download(model)
        assert {revision.name for revision in Revision.owned() if revision.is_held()} == {"org/base", "org/adapter"}
    assert sum(revision.size() for revision in Revision.owned()) == model.download_bytes
    published.add("org/base", tiny_llama, gated="manual")
    assert hub.resolve("org/adapter").gated


@pytest.mark.slow
def test_a_submitted_adapter_runs_in_the_isolated_evaluator(published):
    backend, host = LocalBackend(), Host(sandbox=sandbox_works(), step_seconds=300)
    requests = [Request(Prompt("", (), Exchange("Which?", "Answer:")), (" A", " B"))]
    here = evaluation.load_model("org/adapter", device="cpu")
    with backend.open_submitted(backend.pin(ModelSpec("org/adapter", device="cpu"), host).spec, host) as there:
        assert there.respond(requests) == here.respond(requests)
        assert there.setup.model_id == here.setup.model_id


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"base_model_name_or_path": "/home/someone/checkpoint"}, "base of the adapter org/adapter must be on the Hub"),
        ({"base_model_name_or_path": None}, "does not name a base"),
        ({"base_model_name_or_path": "org/missing"}, "no public model org/missing"),
        ({"base_model_name_or_path": "org/adapter"}, "a whole model is needed"),
        ({"base_model_name_or_path": "org/pickled"}, "org/pickled has no model.safetensors"),
        ({"peft_type": "PREFIX_TUNING"}, "'PREFIX_TUNING' and not LoRA"),
        ({"task_type": "SEQ_CLS"}, "not writing text"),
        ({"init_lora_weights": "pissa"}, "changed the weights of the base"),
        ({"megatron_config": {"a": 1}, "megatron_core": "os"}, "it uses 'megatron_config'"),
        ({"alora_invocation_tokens": [5]}, "it uses 'alora_invocation_tokens'"),
    ],
)
def test_an_adapter_that_cannot_be_run_is_refused_before_any_weights_are_downloaded(
    published, adapter, tiny_llama, fields, message
):
    edit_json(adapter / "adapter_config.json", **fields)
    published.add("org/adapter", adapter)
    published.add("org/pickled", tiny_llama, {"model.safetensors": None, "pytorch_model.bin": b""})
    with pytest.raises(ModelError, match=message):
        hub.resolve("org/adapter")
    assert published.downloads() == {"adapter_config.json"}


def test_a_pickled_adapter_is_refused(published, adapter):
    published.add("org/adapter", adapter, {"adapter_model.safetensors": None, "adapter_model.bin": b""})
    with pytest.raises(ModelError, match=r"has no adapter_model\.safetensors"):
        hub.resolve("org/adapter")


def test_a_folder_that_is_its_own_base_is_refused(adapter):
    edit_json(adapter / "adapter_config.json", base_model_name_or_path=str(adapter))
    with pytest.raises(ModelError, match="is an adapter too"):
        locate(adapter)


@pytest.mark.parametrize(
    ("layer", "message"), [(None, "lacks 1 of its weights"), ("layers.7", "does not fit its base")]
)
def test_an_adapter_whose_weights_do_not_match_is_not_run(published, adapter, layer, message):
    weights = load_file(adapter / "adapter_model.safetensors")
    name = min(weights)
    if layer:
        weights[name.replace("layers.0", layer)] = weights[name].clone()
    else:
        del weights[name]
    save_file(weights, adapter / "adapter_model.safetensors")
    with pytest.raises(ModelError, match=message):
        evaluation.load_model(adapter)


def test_an_adapter_brings_its_own_chat_template(published, adapter, tmp_path):
    folder = shutil.copytree(adapter, tmp_path / "chatty")
    (folder / "chat_template.jinja").write_text(CHAT_TEMPLATE)
    assert [evaluation.load_model(source).setup.settings.chat for source in (adapter, folder)] == [False, True]
