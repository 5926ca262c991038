"""Load weights and tokenizer from a checked folder, with none of the repository's code or decoding settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.local import devices
from evaluation.adapters.local.engine.budget import is_out_of_memory
from evaluation.errors import EvaluationError, ModelError, OutOfMemoryError, first_line

# Tokenizers say 1e30 when they do not know their model's window.
_UNKNOWN_LENGTH = 10**9


def load_tokenizer(checkpoint: Checkpoint, config: Any) -> Any:
    with _explained(checkpoint):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            checkpoint.folder, config=config, local_files_only=True, trust_remote_code=False
        )
    # Without its files, transformers makes a tokenizer that knows only special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError(f"{checkpoint.info.name} has no tokenizer files. Save its tokenizer beside the weights.")
    return tokenizer


def load_config(checkpoint: Checkpoint) -> Any:
    fields = checkpoint.safe_config()
    kind = fields.get("model_type")
    if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
        raise ModelError(
            f"{checkpoint.info.name} is of type {kind!r}, which transformers {transformers.__version__} "
            "does not have. Sextant never runs a model's own code."
        )
    with _explained(checkpoint):
        return transformers.CONFIG_MAPPING[kind].from_dict(fields)


def load_network(checkpoint: Checkpoint, config: Any, device: torch.device, dtype: str) -> Any:
    name = checkpoint.info.name
    if config.is_encoder_decoder:
        factory, known = transformers.AutoModelForSeq2SeqLM, transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
    else:
        factory, known = transformers.AutoModelForCausalLM, transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    if type(config) not in known:
        raise ModelError(f"{name} is a {config.model_type} model, which does not generate text from text.")
    # Fused attention has no soft cap, and would silently or noisily drop it.
    capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    with _explained(checkpoint):
        network, report = factory.from_pretrained(
            checkpoint.folder,
            config=config,
            dtype=getattr(torch, dtype),
            attn_implementation="eager" if capped else None,
            **devices.placement(device, checkpoint.weight_bytes(dtype)),
            use_safetensors=True,
            local_files_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
        if "disk" in getattr(network, "hf_device_map", {}).values():
            raise OutOfMemoryError(f"{name} does not fit on this machine's GPUs.")
        if missing := sorted(report["missing_keys"]):
            raise ModelError(
                f"{name} lacks {len(missing)} of its weights, such as {missing[0]}, so it would run on random ones."
            )
        network.eval().requires_grad_(False)
    kept = ("bos_token_id", "eos_token_id", "pad_token_id", "decoder_start_token_id")
    shipped = {key: getattr(network.generation_config, key) for key in kept}
    network.generation_config = transformers.GenerationConfig(
        **{key: getattr(config, key, None) if value is None else value for key, value in shipped.items()}
    )
    return network


def end_token_ids(network: Any, tokenizer: Any) -> frozenset[int]:
    """Every token that ends a reply. Chat models often have several, listed in different files."""
    listed = [
        network.generation_config.eos_token_id,
        getattr(network.config.get_text_config(), "eos_token_id", None),
        tokenizer.eos_token_id,
    ]
    return frozenset(
        token for entry in listed for token in (entry if isinstance(entry, list) else [entry]) if token is not None
    )


def context_window(config: Any, tokenizer: Any) -> int | None:
    text = config.get_text_config()
    declared = [
        getattr(text, key, None) for key in ("max_position_embeddings", "n_positions", "max_seq_len", "seq_length")
    ]
    lengths = [*declared, tokenizer.model_max_length]
    return next((int(length) for length in lengths if length and 0 < length < _UNKNOWN_LENGTH), None)


@contextmanager
def _explained(checkpoint: Checkpoint) -> Iterator[None]:
    """Silence the loader's reports, and turn its many kinds of error into one of ours."""
    logs = transformers.logging
    verbosity, bars = logs.get_verbosity(), logs.is_progress_bar_enabled()
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    try:
        yield
    except EvaluationError:
        raise
    except Exception as error:
        kind = OutOfMemoryError if is_out_of_memory(error) else ModelError
        raise kind(f"Cannot load {checkpoint.info.name}: {first_line(error)}") from error
    finally:
        logs.set_verbosity(verbosity)
        if bars:
            logs.enable_progress_bar()
