"""A model's files on disk: finding them, and checking them before anything loads them."""

import hashlib
import json
import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import safe_open

from evaluation.adapters import hub
from evaluation.errors import ModelError, TransientError, first_line
from evaluation.formats.schema import ModelInfo
from evaluation.hashing import digest

logger = logging.getLogger(__name__)

# Keys through which a configuration can name code or other weights.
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
    folder: Path
    info: ModelInfo

    def safe_config(self) -> dict[str, Any]:
        """config.json without anything that names code, once the weights are known to be safetensors."""
        if (self.folder / "adapter_config.json").exists():
            raise ModelError(f"{self.info.name} is an adapter. Merge it into its base model first.")
        if (self.folder / "model.safetensors.index.json").exists():
            shards = self._read_json("model.safetensors.index.json").get("weight_map")
            for shard in set(map(str, shards.values())) if isinstance(shards, dict) else ["no shard"]:
                if Path(shard).name != shard or not shard.endswith(".safetensors"):
                    raise ModelError(
                        f"The index of {self.info.name} names {shard!r}, not a safetensors file beside it."
                    )
        elif not (self.folder / "model.safetensors").exists():
            raise ModelError(f"{self.info.name} has no model.safetensors. Save it with save_pretrained().")
        try:
            return _without_unsafe_keys(self._read_json("config.json"))
        except RecursionError as error:
            raise ModelError(f"config.json of {self.info.name} is nested too deeply.") from error

    def weight_bytes(self, dtype: str) -> int:
        """What the weights take once loaded, from the files' headers."""
        total = 0
        for file in self.folder.glob("model*.safetensors"):
            with safe_open(file, "numpy") as tensors:
                total += sum(math.prod(tensors.get_slice(name).get_shape()) for name in tensors.keys())  # noqa: SIM118
        return total * (4 if dtype == "float32" else 2)

    def _read_json(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads((self.folder / name).read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise ModelError(f"Cannot read {name} of {self.info.name}: {first_line(error)}.") from error
        if not isinstance(content, dict):
            raise ModelError(f"{name} of {self.info.name} is not a JSON object.")
        return content


def locate(name: str | os.PathLike[str], revision: str | None = None, *, classifier: bool = False) -> Checkpoint:
    """A folder as it is, or a Hub model, downloaded at one commit."""
    text = os.fspath(name)
    folder = Path(text).expanduser()
    if text and folder.is_dir():
        if revision:
            raise ModelError(f"{text} is a folder, so it has no revision {revision!r}.")
        return _from_folder(folder.resolve())
    if isinstance(name, os.PathLike) or text.startswith((".", "/", "~")):
        raise ModelError(f"There is no folder {text}.")
    repo, revision = hub.parse_name(text, revision)
    try:
        found = hub.resolve(repo, revision, classifier=classifier)
    except TransientError as outage:
        if not (cached := hub.find_cached(repo, revision)):
            raise
        logger.warning("%s Using the copy downloaded earlier, at %s.", outage, cached.name[:12])
        return Checkpoint(cached, ModelInfo(name=repo, revision=cached.name))
    snapshot = hub.download(found)
    hub.remember(snapshot, revision)
    return Checkpoint(snapshot, found.info)


def _from_folder(folder: Path) -> Checkpoint:
    hashes = {}
    for file in folder.iterdir():
        if hub.ALLOWED_FILE.fullmatch(file.name):
            with file.open("rb") as stream:
                hashes[file.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return Checkpoint(folder, ModelInfo(name=folder.name, revision=digest(hashes), source="folder"))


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
