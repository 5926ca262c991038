"""A model's files on disk: finding them, and checking them before anything loads them."""

import hashlib
import json
import logging
import math
import os
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from evaluation.adapters import hub, loadable, lora
from evaluation.adapters.inputs import require_inputs
from evaluation.data.paths import expanded
from evaluation.errors import ModelError, TransientError, first_line
from evaluation.formats.schema import ModelInfo
from evaluation.formats.training_steps import split_step
from evaluation.hashing import digest

logger = logging.getLogger(__name__)

# A configuration can name code or other weights through these keys.
_UNSAFE_KEYS = (
    "attn_implementation",
    "experts_implementation",
    "kernel_config",
    "use_kernels",
    "auto_map",
    "custom_pipelines",
    "transformers_weights",
    "trust_remote_code",
)


@dataclass(frozen=True)
class Checkpoint:
    # This holds the whole network, which is the base if there is an adapter.
    folder: Path
    info: ModelInfo
    adapter: Path | None = None

    def files(self) -> list[Path]:
        """All that a loader may read."""
        return _files(self.folder, hub.MODEL_FILE) + (_files(self.adapter, hub.ADAPTER_FILE) if self.adapter else [])

    def safe_config(self) -> dict[str, Any]:
        """config.json without anything that names code, once the weights are known to be safetensors."""
        # transformers would load such an adapter by itself, unchecked.
        if (self.folder / lora.CONFIG).exists():
            raise ModelError(f"{self.info.name} is an adapter and a whole model at once. Give each its own folder.")
        if (self.folder / "model.safetensors.index.json").exists():
            shards = self._read_json("model.safetensors.index.json").get("weight_map")
            for shard in set(map(str, shards.values())) if isinstance(shards, dict) else ["no shard"]:
                if Path(shard).name != shard or not shard.endswith(".safetensors"):
                    raise ModelError(
                        f"The index of {self.info.name} names {shard!r}, not a safetensors file beside it."
                    )
                # A file of another name would be left out of the model's revision and of its size.
                if not hub.MODEL_FILE.fullmatch(shard):
                    raise ModelError(
                        f"The index of {self.info.name} names {shard!r}, not a file like "
                        "model-00001-of-00002.safetensors. Save the model again with save_pretrained()."
                    )
        elif not (self.folder / "model.safetensors").exists():
            raise ModelError(f"{self.info.name} has no model.safetensors. Save it with save_pretrained().")
        try:
            return _without_unsafe_keys(self._read_json("config.json"))
        except RecursionError as error:
            raise ModelError(f"config.json of {self.info.name} is nested too deeply.") from error

    def stored_dtype(self) -> str | None:
        return loadable.stored_dtype(self._weight_counts())

    def weight_bytes(self, dtype: str) -> int:
        """What the weights take once they are loaded."""
        return self._weight_counts().total() * (4 if dtype == "float32" else 2)

    def _weight_counts(self) -> Counter[str]:
        """How many weights are stored in each dtype, from the files' headers."""
        counts: Counter[str] = Counter()
        for file in self.folder.glob("model*.safetensors"):
            try:
                with safe_open(file, "numpy") as tensors:
                    for name in tensors.keys():  # noqa: SIM118
                        tensor = tensors.get_slice(name)
                        # MXFP4 packs two weights into each byte of its blocks.
                        packed = tensor.get_dtype() == "U8" and name.endswith("blocks")
                        counts[tensor.get_dtype()] += math.prod(tensor.get_shape()) * (2 if packed else 1)
            except (SafetensorError, OSError) as error:
                raise ModelError(f"Cannot load {self.info.name}: {first_line(error)}") from error
        return counts

    def _read_json(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise ModelError(f"Cannot read {name} of {self.info.name}: {first_line(error)}.") from error
        if not isinstance(content, dict):
            raise ModelError(f"{name} of {self.info.name} is not a JSON object.")
        return content


def locate(
    name: str | os.PathLike[str], revision: str | None = None, *, classifier: bool = False, inputs: Collection[str] = ()
) -> Checkpoint:
    """A folder as it is, or a Hub model, downloaded at one commit unless it cannot take these `inputs`."""
    text = os.fspath(name)
    folder = expanded(text)
    if text and folder.is_dir():
        if revision:
            raise ModelError(f"{text} is a folder, so it has no revision {revision!r}.")
        return _from_folder(folder.resolve())
    is_path = isinstance(name, os.PathLike) or text.startswith((".", "/", "~"))
    if text.lower().endswith(".gguf") and (is_path or folder.is_file()):
        raise hub.gguf_refusal(text, on_hub=False)
    if is_path:
        raise ModelError(f"There is no folder {text}.")
    repository, revision = hub.parse_name(text, revision)
    try:
        model = hub.resolve(repository, revision, classifier=classifier, template=False)
    except TransientError as outage:
        if not (cached := _from_cache(repository, revision)):
            raise
        logger.warning("%s Using the copy downloaded earlier, at %s.", outage, cached.info.revision[:12])
        return _at_step(cached, revision)
    require_inputs(model.info.name, model.inputs, inputs)
    checkpoint = download(model)
    revision, base_commit = hub.split_revision(revision)
    hub.remember(checkpoint.adapter or checkpoint.folder, revision)
    if checkpoint.adapter and not base_commit:
        hub.remember(checkpoint.folder, lora.read_config(repository, checkpoint.adapter).base[1])
    return _at_step(checkpoint, revision)


def _at_step(checkpoint: Checkpoint, revision: str | None) -> Checkpoint:
    """A record keeps the commit, which would lose the step of a branch such as `step1000`."""
    return replace(checkpoint, info=checkpoint.info.model_copy(update={"step": split_step(revision or "")[1]}))


def download(model: hub.HubModel, *, token: bool | str | None = None) -> Checkpoint:
    """A pinned model, with its base if it is an adapter."""
    folder, *adapter = (hub.download(repository, token=token) for repository in model.repositories)
    return Checkpoint(folder, model.info, *adapter)


def _from_cache(name: str, revision: str | None) -> Checkpoint | None:
    revision, base_commit = hub.split_revision(revision)
    if not (snapshot := _whole_snapshot(name, revision)):
        return None
    checkpoint = Checkpoint(snapshot, ModelInfo(name=name, revision=snapshot.name))
    if not _is_adapter(snapshot):
        return checkpoint
    base_name, base_revision = lora.read_config(name, snapshot).base
    base_name, base_revision = hub.parse_name(base_name, base_commit or base_revision)
    base = _whole_snapshot(base_name, base_revision)
    return _on_base(checkpoint, Checkpoint(base, ModelInfo(name=base_name, revision=base.name))) if base else None


def _whole_snapshot(name: str, revision: str | None) -> Path | None:
    """A download that was given up leaves a configuration without its weights, which must not hide the outage."""
    if not (snapshot := hub.find_cached(name, revision)):
        return None
    if _is_adapter(snapshot):
        return snapshot if (snapshot / lora.WEIGHTS).exists() else None
    shards = [file.name for file in snapshot.glob("model*.safetensors")]
    counted = re.search(r"-of-(\d+)\.", shards[0]) if shards else None
    return snapshot if len(shards) >= (int(counted[1]) if counted else 1) else None


def _from_folder(folder: Path) -> Checkpoint:
    if not _has_weights(folder) and (gguf := min(folder.glob("*.gguf"), default=None)):
        raise hub.gguf_refusal(str(gguf), on_hub=False)
    hashes = {}
    for file in _files(folder, hub.ADAPTER_FILE if _is_adapter(folder) else hub.MODEL_FILE):
        try:
            with file.open("rb") as stream:
                hashes[file.name] = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            raise ModelError(f"Cannot read {file} ({error.strerror}).") from error
    # A language model's revision leaves out its processor, so that its id is the same as in records of text alone.
    if not (hashes.keys().isdisjoint(loadable.PROCESSOR_FILES) or _is_recogniser(folder)):
        hashes = {name: sha256 for name, sha256 in hashes.items() if name not in loadable.PROCESSOR_FILES}
    checkpoint = Checkpoint(folder, ModelInfo(name=folder.name, revision=digest(hashes), source="folder"))
    if not _is_adapter(folder):
        return checkpoint
    base, revision = lora.read_config(folder.name, folder).base
    # This is checked before the base is located, since an adapter may name itself.
    if _is_adapter(expanded(base)) or (located := locate(base, revision)).adapter:
        raise ModelError(f"The base of {folder.name} is an adapter too. Merge that into its own base first.")
    return _on_base(checkpoint, located)


def _on_base(adapter: Checkpoint, base: Checkpoint) -> Checkpoint:
    info = adapter.info.model_copy(update={"base": base.info.name, "base_revision": base.info.revision})
    return Checkpoint(base.folder, info, adapter.folder)


def _is_recogniser(folder: Path) -> bool:
    return loadable.is_recogniser(Checkpoint(folder, ModelInfo(name=folder.name, revision="")).safe_config())


def _is_adapter(folder: Path) -> bool:
    return (folder / lora.CONFIG).exists() and not _has_weights(folder)


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors"))


def _files(folder: Path, allowed: re.Pattern[str]) -> list[Path]:
    return [file for file in folder.iterdir() if allowed.fullmatch(file.name)]


def _without_unsafe_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_unsafe_keys(element) for element in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_unsafe_keys(element)
        for key, element in value.items()
        if not key.startswith("_") and not any(unsafe in key for unsafe in _UNSAFE_KEYS)
    }
