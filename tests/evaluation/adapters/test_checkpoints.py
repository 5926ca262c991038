import shutil

import pytest
from safetensors.torch import load_file, save_file

import evaluation
from evaluation.adapters.checkpoints import locate
from evaluation.errors import ModelError
from tests.support.tiny_models import edit_json


@pytest.fixture
def folder(tiny_llama, tmp_path):
    return shutil.copytree(tiny_llama, tmp_path / "mine")


def test_a_folder_is_known_by_its_name_and_content_not_by_its_path(folder, tiny_llama):
    info = locate(folder).info
    assert (info.name, info.source, info.revision) == ("mine", "folder", locate(tiny_llama).info.revision)
    edit_json(folder / "config.json", rms_norm_eps=0.1)
    assert locate(folder).info.revision != info.revision


@pytest.mark.parametrize("name", ["./no/such/folder", "~no-such-user/folder"])
def test_a_missing_folder_is_not_looked_for_on_the_hub(name):
    with pytest.raises(ModelError, match="There is no folder"):
        evaluation.load_model(name)


def test_keys_that_name_code_are_dropped_at_any_depth(folder):
    edit_json(
        folder / "config.json",
        _attn_implementation_internal="someone/kernel",
        auto_map={"AutoConfig": "custom.Config"},
        transformers_weights="other.bin",
        extra={"inner": [{"trust_remote_code": True, "experts_implementation": "x", "kept": 1}]},
    )
    config = locate(folder).safe_config()
    assert config["extra"] == {"inner": [{"kept": 1}]}
    assert not {"_attn_implementation_internal", "auto_map", "transformers_weights"} & set(config)
    assert evaluation.load_model(folder).network.config._attn_implementation == "sdpa"


def test_missing_weights_fail_instead_of_being_invented(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["model.norm.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ModelError, match=r"lacks 1 of its weights, such as model\.norm\.weight"):
        evaluation.load_model(folder)


def test_weights_that_are_not_numbers_are_not_scored(folder):
    weights = load_file(folder / "model.safetensors")
    save_file(
        weights | {"model.norm.weight": weights["model.norm.weight"] * float("nan")}, folder / "model.safetensors"
    )
    with pytest.raises(ModelError, match="not numbers"):
        evaluation.load_model(folder).score([("a", "b")])


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", "{", "Cannot read config.json"),
        ("config.json", '{"model_type": "home_made"}', "never runs a model's own code"),
        ("adapter_config.json", "{}", "is an adapter"),
        ("model.safetensors", "not weights", "Cannot load mine"),
        (
            "model.safetensors.index.json",
            '{"weight_map": {"w": "../other.safetensors"}}',
            "not a safetensors file beside",
        ),
        ("model.safetensors.index.json", '{"weight_map": {"w": "pytorch_model.bin"}}', "not a safetensors file beside"),
        ("model.safetensors.index.json", '{"weight_map": {"w": "weights.safetensors"}}', "not a file like model-"),
    ],
)
def test_a_broken_folder_is_refused_with_the_cause(folder, file, content, message):
    (folder / file).write_text(content)
    with pytest.raises(ModelError, match=message):
        evaluation.load_model(folder)
