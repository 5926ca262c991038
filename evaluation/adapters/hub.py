"""Ask the Hugging Face Hub about a model, and download the files that are safe to load."""

import errno
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import httpx2
import huggingface_hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils.tqdm import tqdm

from evaluation.adapters import loadable
from evaluation.errors import ModelError, NoSuchModelError, TransientError, first_line
from evaluation.formats.schema import ModelInfo

TIMEOUT_SECONDS = 15
# The most that a file may take if the Hub gives its size nowhere, as for a text that it compresses.
UNSIZED_FILE_BYTES = 64 * 2**20
# Weights, configuration, tokenizer and chat template. No pickle, no code, no adapter.
ALLOWED_FILE = re.compile(
    r"model(-\d+-of-\d+)?\.safetensors|model\.safetensors(\.index\.json|-\d+-of-\d+\.safetensors)"
    r"|(generation_|tokenizer_)?config\.json|(tokenizer|vocab|special_tokens_map|added_tokens)\.json"
    r"|(merges|vocab)\.txt|(tokenizer|spiece|sentencepiece\.bpe)\.model|chat_template\.(jinja|json)"
)
_NAME = re.compile(r"(?!.*(?:--|\.\.))(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/(?P<name>[^/?#]+(?:/(?!(?:tree|blob|commit)/)[^/?#]+)?)"
    r"(?:/(?:tree|blob|commit|resolve)/(?P<revision>[^/?#]+))?.*",
    re.IGNORECASE,
)
_REVISION = re.compile(r"(?!.*\.\.)\w[\w./-]{0,99}", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_GENERATES_TEXT = re.compile(r"ForCausalLM|LMHeadModel|ForConditionalGeneration")


@dataclass(frozen=True)
class HubModel:
    info: ModelInfo
    # The most bytes that each file may have.
    files: Mapping[str, int]
    gated: bool = False

    @property
    def download_bytes(self) -> int:
        return sum(self.files.values())


def parse_name(text: str, revision: str | None = None) -> tuple[str, str | None]:
    """The repository and the revision, from a name or a pasted address, which may hold both."""
    name = text.strip()
    if address := _ADDRESS.fullmatch(name):
        name, linked = address["name"], unquote(address["revision"] or "main")
        if revision and linked not in ("main", revision):
            raise ModelError(f"The address is of revision {linked[:100]!r}, but {revision!r} was asked for. Give one.")
        revision = revision or (None if linked == "main" else linked)
    if not _NAME.fullmatch(name):
        raise ModelError(f"{name[:100]!r} is not a Hugging Face model name, such as distilbert/distilgpt2.")
    if revision and not _REVISION.fullmatch(revision):
        raise ModelError(f"{revision[:100]!r} is not a revision. Give a branch, a tag or a commit.")
    return name, revision or None


def resolve(name: str, revision: str | None = None, *, token: bool | None = None, classifier: bool = False) -> HubModel:
    """Pin a branch or tag to its commit, and refuse what cannot be evaluated, without any download.

    `token=False` asks as an anonymous visitor, whatever login this machine has.
    `classifier=True` asks for a text classifier in place of a language model.
    """
    with _explained(name, revision):
        found = huggingface_hub.model_info(
            name, revision=revision, files_metadata=True, timeout=TIMEOUT_SECONDS, token=token
        )
    files = {file.rfilename: file.size for file in found.siblings or () if ALLOWED_FILE.fullmatch(file.rfilename)}
    if not any(file.endswith(".safetensors") for file in files):
        raise ModelError(
            f"{name} has no model.safetensors weights. Other formats can run code, so convert it to safetensors."
        )
    if "config.json" not in files:
        raise ModelError(f"{name} has no config.json, so it is not a transformers model.")
    if not (found.sha and _COMMIT.fullmatch(found.sha)):
        raise TransientError(f"The Hugging Face Hub did not say which commit {name} is at.")
    config = found.config if isinstance(found.config, dict) else {}
    architectures = config.get("architectures")
    architecture = _label(architectures[0]) if isinstance(architectures, list) and architectures else None
    if architecture and classifier:
        require_classifier(name, architecture)
    elif architecture and not _GENERATES_TEXT.search(architecture):
        raise ModelError(f"{name} is a {architecture}, which does not generate text. Choose a language model.")
    if not classifier:
        loadable.require_language_model(name, config)
    loadable.require_readable_weights(name, config)
    licence = found.card_data.get("license") if found.card_data else None
    info = ModelInfo(
        name=found.id,
        revision=found.sha,
        architecture=architecture,
        parameters=found.safetensors.total if found.safetensors else None,
        licence=_label(licence),
        released=found.created_at.date() if found.created_at else None,
    )
    sizes = {file: _ask_size(info, file, token) if size is None else size for file, size in files.items()}
    return HubModel(info, sizes, gated=bool(found.gated))


def _label(claim: object) -> str | None:
    """The repository's owner wrote it, so it may be anything."""
    return "".join(filter(str.isprintable, claim[:100])) if isinstance(claim, str) else None


def _ask_size(info: ModelInfo, file: str, token: bool | None) -> int:
    with _explained(info.name, info.revision):
        url = huggingface_hub.hf_hub_url(info.name, file, revision=info.revision)
        size = huggingface_hub.get_hf_file_metadata(url, token=token, timeout=TIMEOUT_SECONDS).size
    return UNSIZED_FILE_BYTES if size is None else size


def require_classifier(name: str, architecture: str) -> None:
    if not architecture.endswith("ForSequenceClassification"):
        raise ModelError(f"{name} is a {architecture[:100]}, which does not classify text. Choose a text classifier.")


def download(model: HubModel, *, token: bool | str | None = None) -> Path:
    """A token that is given as a string goes with these requests, and is stored nowhere."""
    name, commit = model.info.name, model.info.revision
    with _explained(name, commit):
        fetched = [
            huggingface_hub.hf_hub_download(name, file, revision=commit, token=token, tqdm_class=_cap(name, file, size))
            for file, size in model.files.items()
        ]
    return Path(fetched[0]).parent


def _cap(name: str, file: str, size: int) -> type[tqdm]:
    """A progress bar that stops a download at `size`. It is the one hook that sees bytes before they are written."""

    def require_within(count: float) -> None:
        if count > size:
            raise ModelError(f"{file} of {name} is larger than the {size:,} bytes that the Hub listed for it.")

    class Capped(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self._received = 0.0
            # Xet has a second bar for its traffic, which may honestly exceed the file.
            self._counts_file = not str(options.get("name")).endswith(".transfer")
            require_within(options.get("total") or 0)

        def update(self, n: float | None = 1) -> Any:
            self._received += n or 0
            if self._counts_file:
                require_within(self._received)
            return super().update(n)

    return Capped


def remember(snapshot: Path, revision: str | None) -> None:
    """Note in the cache what a branch or tag stood for. A download by commit does not."""
    if revision != snapshot.name:
        ref = snapshot.parents[1] / "refs" / (revision or "main")
        # A read-only cache is still good for loading.
        with suppress(OSError):
            ref.parent.mkdir(parents=True, exist_ok=True)
            ref.write_text(snapshot.name)


def find_cached(name: str, revision: str | None) -> Path | None:
    """The snapshot that this revision stood for when it was last downloaded. Its name is its commit."""
    config = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) else None


@contextmanager
def _explained(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except hub_errors.GatedRepoError as error:
        raise ModelError(
            f"{name} is gated, and the Hub refused access. Whoever runs Sextant must accept its terms on the Hub, "
            "and set HF_TOKEN to a token of that account."
        ) from error
    except hub_errors.RevisionNotFoundError as error:
        raise ModelError(f"{name} has no branch, tag or commit {revision!r}. Check the revision.") from error
    except hub_errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (408, 429) or status >= 500:
            raise TransientError(f"The Hugging Face Hub answered {status} for {name}.") from error
        wanted = f"{name} at revision {revision!r}" if revision else name
        raise NoSuchModelError(
            f"The Hugging Face Hub has no public model {wanted}. Check the spelling, and that it is not private."
        ) from error
    except hub_errors.HFValidationError as error:
        raise ModelError(f"{name!r} is not a Hugging Face model name: {first_line(error)}") from error
    except (httpx2.HTTPError, OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise TransientError(f"Cannot write {name} to the model cache ({error.strerror}).") from error
        raise TransientError(f"Cannot fetch {name} from the Hugging Face Hub ({first_line(error)}).") from error
