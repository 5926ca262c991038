import json
import shutil
import subprocess

import pytest

import evaluation
from evaluation.adapters import confinement, hub, loadable
from evaluation.adapters.checkpoints import locate
from evaluation.adapters.local import loading
from evaluation.errors import ModelError


def test_transformers_is_asked_once_what_it_loads(monkeypatch):
    assert loadable.supported() == loading.supported()
    assert {"llama", "t5", "mistral3"} <= loadable.supported().model_types
    loadable.supported.cache_clear()
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("The answer was not kept."))
    assert loadable.supported() == loading.supported()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "home_made", "architectures": ["HomeMadeForCausalLM"]}, "of type 'home_made'"),
        ({"model_type": "vit"}, "cannot load as a language model"),
        ({"quantization_config": {"quant_method": "exl2"}}, "transformers cannot read"),
        ({"quantization_config": {"quant_method": "vptq"}}, "needs the package vptq"),
        ({"quantization_config": {"quant_method": "eetq"}}, "runs only with code from the Hub"),
    ],
)
def test_what_cannot_be_loaded_is_refused_before_any_download(fake_hub, tiny_llama, config, message):
    fake_hub.add("org/tiny", tiny_llama, config=config)
    with pytest.raises(ModelError, match=message):
        hub.resolve("org/tiny")
    assert not fake_hub.downloads()


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"model_type": "t5"},
        {"model_type": "llama", "quantization_config": {"quant_method": "fp8"}},
        {"model_type": "gpt_oss", "quantization_config": {"quant_method": "mxfp4"}},
        {"model_type": "mistral3", "architectures": ["Mistral3ForConditionalGeneration"]},
        {"model_type": "qwen2_5_vl", "architectures": ["Qwen2_5_VLForConditionalGeneration"]},
    ],
)
def test_what_may_load_is_let_through(fake_hub, tiny_llama, config):
    fake_hub.add("org/tiny", tiny_llama, config=config, cardData={"license": "m\0it"})
    assert hub.resolve("org/tiny").info.licence == "mit"


def test_a_token_serves_its_own_download_alone(fake_hub, tiny_llama):
    fake_hub.token = "hf_operator"
    for name in ("org/one", "org/two"):
        fake_hub.add(name, tiny_llama, gated="manual")
    assert (hub.download(hub.resolve("org/one", token=False), token="hf_operator") / "config.json").exists()
    with pytest.raises(ModelError, match=r"is gated.*HF_TOKEN"):
        hub.download(hub.resolve("org/two", token=False))


def test_a_pinned_commit_is_downloaded_after_the_branch_has_moved(fake_hub, tiny_llama):
    fake_hub.add("org/tiny", tiny_llama, {"config.json": b"old"})
    pinned = hub.resolve("org/tiny")
    fake_hub.add("org/tiny", tiny_llama, commit="1" * 40)
    assert (hub.download(pinned) / "config.json").read_bytes() == b"old"
    assert hub.resolve("org/tiny").info.revision == "1" * 40


def test_a_file_larger_than_listed_is_not_downloaded(fake_hub, tiny_llama, tmp_path):
    siblings = [{"rfilename": name, "size": 10} for name in ("model.safetensors", "config.json")]
    fake_hub.add("org/tiny", tiny_llama, siblings=siblings)
    with pytest.raises(ModelError, match="larger than the 10 bytes"):
        hub.download(hub.resolve("org/tiny"))
    assert not list(tmp_path.glob("hub-cache/*/blobs/*"))


def test_a_size_that_is_not_listed_is_asked_for(fake_hub, tiny_llama):
    names = ("model.safetensors", "config.json")
    fake_hub.add("org/tiny", tiny_llama, siblings=[{"rfilename": name} for name in names])
    assert hub.resolve("org/tiny").download_bytes == sum((tiny_llama / name).stat().st_size for name in names)


def test_the_evaluator_may_fetch_no_kernels(tmp_path):
    assert confinement.environment(tmp_path)["USE_HUB_KERNELS"] == "NO"


def test_a_chat_template_cannot_reach_python(tiny_llama, tmp_path):
    folder = shutil.copytree(tiny_llama, tmp_path / "mine")
    (folder / "chat_template.jinja").write_text("{{ messages.__class__.__mro__ }}")
    with pytest.raises(ModelError, match=r"chat template failed.*unsafe"):
        evaluation.load_model(folder, chat=True).generate(["Hi"])


def test_a_config_that_is_nested_without_end_is_refused(tiny_llama, tmp_path):
    folder = shutil.copytree(tiny_llama, tmp_path / "mine")
    (folder / "config.json").write_text(json.dumps({"a": "X"}).replace('"X"', "[" * 5000 + "]" * 5000))
    with pytest.raises(ModelError, match=r"config\.json of mine"):
        locate(folder).safe_config()
