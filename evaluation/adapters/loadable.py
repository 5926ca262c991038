"""Which models the installed transformers can load. Its source is read, since importing it takes seconds."""

import functools
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evaluation.errors import ModelError

_GENERATING = re.compile(r"^MODEL_FOR_(?:SEQ_TO_SEQ_)?CAUSAL_LM_MAPPING_NAMES\b.*?^\)", re.MULTILINE | re.DOTALL)
_QUANTISERS = re.compile(r"^AUTO_QUANTIZATION_CONFIG_MAPPING\b.*?^\}", re.MULTILINE | re.DOTALL)
_KEY = re.compile(r'"([\w.-]+)"(?::|,\s*\(?\s*")')
# The package that each method needs. Those that transformers reads by itself, such as fp8, are not listed.
_QUANTISER_PACKAGES = {
    "aqlm": "aqlm",
    "auto-round": "auto_round",
    "awq": "gptqmodel",
    "bitsandbytes": "bitsandbytes",
    "compressed-tensors": "compressed_tensors",
    "fbgemm_fp8": "fbgemm_gpu",
    "fouroversix": "fouroversix",
    "fp_quant": "fp_quant",
    "gptq": "gptqmodel",
    "higgs": "flute",
    "hqq": "hqq",
    "quanto": "optimum",
    "quark": "quark",
    "sinq": "sinq",
    "spqr": "spqr_quant",
    "torchao": "torchao",
    "vptq": "vptq",
}


def generating_types() -> frozenset[str]:
    """Each `model_type` that loads as a causal or a sequence-to-sequence language model."""
    return _keys("models/auto/modeling_auto.py", _GENERATING)


def quantisation_methods() -> frozenset[str]:
    return _keys("quantizers/auto.py", _QUANTISERS)


def require_language_model(name: str, config: Mapping[str, Any]) -> None:
    kind, known = config.get("model_type"), generating_types()
    if isinstance(kind, str) and known and kind not in known:
        raise ModelError(
            f"{name} is of type {kind[:100]!r}, which the installed transformers cannot load as a language model. "
            "Sextant never runs a model's own code."
        )


def require_readable_weights(name: str, config: Mapping[str, Any]) -> None:
    settings = config.get("quantization_config")
    if not isinstance(settings, dict):
        return
    method = "bitsandbytes" if settings.get("load_in_4bit") or settings.get("load_in_8bit") else None
    if not isinstance(method := method or settings.get("quant_method"), str):
        return
    known = quantisation_methods()
    if package := _QUANTISER_PACKAGES.get(method):
        obstacle = None if find_spec(package) else f"needs the package {package}, which is not installed"
    else:
        obstacle = "the installed transformers cannot read" if known and method not in known else None
    if obstacle:
        raise ModelError(f"{name} is quantised by {method[:100]!r}, a method that {obstacle}. Choose the original.")


@functools.cache
def _keys(file: str, table: re.Pattern[str]) -> frozenset[str]:
    """Empty if the source is laid out otherwise. The loader alone judges then."""
    package = find_spec("transformers")
    if not (package and package.origin):
        return frozenset()
    try:
        source = (Path(package.origin).parent / file).read_text(encoding="utf-8")
    except OSError:
        return frozenset()
    return frozenset(key for found in table.findall(source) for key in _KEY.findall(found))
