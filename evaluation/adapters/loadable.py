"""Which models the installed transformers can load, and in which dtype they run. Nothing here imports it."""

import functools
import logging
import subprocess
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from pydantic import BaseModel, ValidationError

from evaluation.adapters.confinement import short_program
from evaluation.adapters.inputs import SPEECH, TEXT
from evaluation.data import paths
from evaluation.errors import ModelError, first_line
from evaluation.hashing import digest

logger = logging.getLogger(__name__)
TIMEOUT_SECONDS = 120
# Either of these says how a model's images or sounds are prepared.
PROCESSOR_FILES = frozenset({"preprocessor_config.json", "processor_config.json"})
# Weights in these formats are expanded as they load, since running them as they are takes kernels from the Hub.
EXPANDED_METHODS = ("fp8", "mxfp8", "mxfp4")
# These methods cannot run without such kernels.
_KERNEL_METHODS = ("eetq", "fbgemm_fp8", "gguf", "metal", "nvfp4")
_SAFETENSORS_DTYPES = {"F32": "float32", "BF16": "bfloat16", "F16": "float16"}
# Each of these methods needs a package beside transformers.
_QUANTISER_PACKAGES = {
    "aqlm": "aqlm",
    "auto-round": "auto_round",
    "awq": "gptqmodel",
    "bitsandbytes": "bitsandbytes",
    "compressed-tensors": "compressed_tensors",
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


class Supported(BaseModel):
    """The keys of transformers' own mappings. Where they are empty, the loader alone judges."""

    # Each of these values of `model_type` loads as a network that writes text.
    model_types: frozenset[str] = frozenset()
    # Those of them that also look at images.
    image_types: frozenset[str] = frozenset()
    # These load as networks that label each frame of a sound.
    ctc_types: frozenset[str] = frozenset()
    quantisation_methods: frozenset[str] = frozenset()


@functools.cache
def supported() -> Supported:
    """The mappings import torch, which a site's own processes must not hold, so a subprocess lists them.

    That takes seconds, and is done once for each release of transformers.
    """
    # The name changes with the fields, so that a saved list never lacks one.
    version = f"{metadata.version('transformers')}-{digest(list(Supported.model_fields))[:8]}"
    saved = paths.home() / f"loadable-by-transformers-{version}.json"
    with suppress(OSError, ValidationError):
        return Supported.model_validate_json(saved.read_bytes())
    command = short_program("evaluation.adapters.local.loading")
    try:
        printed = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=True).stdout
        mappings = Supported.model_validate_json(printed.strip().rpartition(b"\n")[2])
    except (OSError, subprocess.SubprocessError, ValidationError) as error:
        logger.warning("Cannot ask transformers which models it loads: %s", first_line(error))
        return Supported()
    with suppress(OSError):
        saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        saved.write_text(mappings.model_dump_json())
    return mappings


def is_ctc(config: Mapping[str, Any]) -> bool:
    architectures = config.get("architectures")
    return isinstance(architectures, list) and any(str(name).endswith("ForCTC") for name in architectures[:1])


def is_recogniser(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") == "whisper" or is_ctc(config)


def inputs_of(name: str, config: Mapping[str, Any], files: Collection[str]) -> frozenset[str]:
    """What a model can take. It raises for one that is neither a language model nor a recogniser."""
    kind, has_processor, mappings = config.get("model_type"), not PROCESSOR_FILES.isdisjoint(files), supported()
    known, role = (mappings.ctc_types, "recogniser") if is_ctc(config) else (mappings.model_types, "language model")
    if isinstance(kind, str) and known and kind not in known:
        raise ModelError(
            f"{name} is of type {kind[:100]!r}, which the installed transformers cannot load as a {role}. "
            "Sextant never runs a model's own code."
        )
    if is_recogniser(config):
        if not has_processor:
            raise ModelError(f"{name} has no preprocessor_config.json, which says how its sound is prepared.")
        return SPEECH
    may_see = not (isinstance(kind, str) and mappings.image_types) or kind in mappings.image_types
    return TEXT | {"image"} if has_processor and may_see else TEXT


def require_readable_weights(
    name: str, config: Mapping[str, Any], mappings: Callable[[], Supported] = supported
) -> None:
    settings = config.get("quantization_config")
    if not isinstance(settings, dict):
        return
    method = "bitsandbytes" if settings.get("load_in_4bit") or settings.get("load_in_8bit") else None
    if not isinstance(method := method or settings.get("quant_method"), str) or method in EXPANDED_METHODS:
        return
    obstacle = None
    if method in _KERNEL_METHODS:
        obstacle = "runs only with code from the Hub"
    elif package := _QUANTISER_PACKAGES.get(method):
        obstacle = None if find_spec(package) else f"needs the package {package}, which is not installed"
    elif (known := mappings().quantisation_methods) and method not in known:
        obstacle = "the installed transformers cannot read"
    if obstacle:
        raise ModelError(f"{name} is quantised by {method[:100]!r}, a method that {obstacle}. Choose the original.")


def stored_dtype(counts: Mapping[str, int]) -> str | None:
    """The dtype of most of a checkpoint's unquantised weights, from how many it has of each safetensors type."""
    floats = [kind for kind in _SAFETENSORS_DTYPES if counts.get(kind)]
    return _SAFETENSORS_DTYPES[max(floats, key=counts.__getitem__)] if floats else None


def default_dtype(stored: str | None, device_class: str) -> str:
    """A checkpoint runs in its own dtype, except on a CPU.

    There, 16-bit arithmetic is slow and noisy, and widening to float32 keeps every weight exactly.
    """
    return stored if stored and device_class != "cpu" else "float32"
