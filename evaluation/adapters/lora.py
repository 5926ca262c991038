"""The configuration of a LoRA adapter, checked before anything loads it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evaluation.errors import ModelError, first_line

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
# Only these settings reach peft. Others can name a module to import or a file to unpickle.
_SETTINGS = (
    "alpha_pattern bias ensure_weight_tying exclude_modules fan_in_fan_out layers_pattern layers_to_transform "
    "lora_alpha lora_bias modules_to_save r rank_pattern target_modules target_parameters trainable_token_indices "
    "use_dora use_rslora"
).split()
# These make no difference to a trained adapter.
_IGNORED = ("auto_mapping", "eva_config", "inference_mode", "init_lora_weights", "runtime_config")
# Other ways to start training, such as PiSSA's, also rewrite the base's weights.
_HARMLESS_STARTS = (None, True, False, "gaussian", "eva", "orthogonal")


@dataclass(frozen=True)
class AdapterConfig:
    # This is the name of the base, and its revision if the adapter gives one.
    base: tuple[str, str | None]
    settings: dict[str, Any]


def read_config(name: str, folder: Path) -> AdapterConfig:
    if not (folder / WEIGHTS).exists():
        raise ModelError(f"{name} has no {WEIGHTS}. Save the adapter with save_pretrained().")
    return parse_config(name, (folder / CONFIG).read_text(encoding="utf-8", errors="replace"))


def parse_config(name: str, text: str) -> AdapterConfig:
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ModelError(f"Cannot read {CONFIG} of {name}: {first_line(error)}.") from error
    if not isinstance(fields, dict):
        raise ModelError(f"{CONFIG} of {name} is not a JSON object.")
    if obstacle := _obstacle(fields):
        raise ModelError(f"Sextant cannot run the adapter {name}, since {obstacle}. Merge it into its base first.")
    base, revision = fields.get("base_model_name_or_path"), fields.get("revision")
    if not (base and isinstance(base, str) and isinstance(revision, str | None)):
        raise ModelError(f"{CONFIG} of {name} does not name a base model.")
    return AdapterConfig((base, revision or None), {key: fields[key] for key in _SETTINGS if key in fields})


def _obstacle(fields: dict[str, Any]) -> str | None:
    if fields.get("peft_type") != "LORA":
        return f"its type is {fields.get('peft_type')!r:.50} and not LoRA"
    if fields.get("task_type") not in (None, "CAUSAL_LM", "SEQ_2_SEQ_LM"):
        return f"its task is {fields['task_type']!r:.50} and not writing text"
    if fields.get("init_lora_weights") not in _HARMLESS_STARTS:
        return f"its start, {fields['init_lora_weights']!r:.50}, changed the weights of the base"
    # A variant of LoRA is switched on by a flag or a group of settings. Without it, the adapter would be another.
    for key, value in fields.items():
        if value and isinstance(value, bool | dict | list) and key not in (*_SETTINGS, *_IGNORED):
            return f"it uses {key!r:.50}"
    return None
