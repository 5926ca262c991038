"""Ask the Hugging Face Hub about a model, and download the files that are safe to load."""

import errno
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import httpx2
import huggingface_hub
from huggingface_hub import errors as hub_errors
from huggingface_hub.utils.tqdm import tqdm

from evaluation.adapters import loadable, lora
from evaluation.adapters.template_check import check_template
from evaluation.adapters.thinking import Thinking
from evaluation.errors import EvaluationError, ModelError, NoSuchModelError, TransientError, first_line
from evaluation.formats.schema import ModelInfo

TIMEOUT_SECONDS = 15
# A file may take this much if the Hub gives its size nowhere, as for a text that it compresses.
UNSIZED_FILE_BYTES = 64 * 2**20
# A template or an adapter's configuration is read before the download only if it is no larger than this.
_SMALL_FILE_BYTES = 2**20
_TOKENIZER_FILE = (
    r"(generation|tokenizer)_config\.json|(tokenizer|vocab|special_tokens_map|added_tokens)\.json"
    r"|(merges|vocab)\.txt|(tokenizer|spiece|sentencepiece\.bpe)\.model|chat_template\.(jinja|json)"
)
# Only weights, configuration, tokenizer and chat template are taken. Pickles and code never are.
MODEL_FILE = re.compile(
    r"model(-\d+-of-\d+)?\.safetensors|model\.safetensors(\.index\.json|-\d+-of-\d+\.safetensors)"
    rf"|config\.json|{_TOKENIZER_FILE}"
)
ADAPTER_FILE = re.compile(rf"{re.escape(lora.CONFIG)}|{re.escape(lora.WEIGHTS)}|{_TOKENIZER_FILE}")
_NAME = re.compile(r"(?!.*(?:--|\.\.))(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/(?P<name>[^/?#]+(?:/(?!(?:tree|blob|commit)/)[^/?#]+)?)"
    r"(?:/(?:tree|blob|commit|resolve)/(?P<revision>[^/?#]+))?.*",
    re.IGNORECASE,
)
_REVISION = re.compile(r"(?!.*\.\.)\w[\w./-]{0,99}(\+[0-9a-f]{40,64})?", re.ASCII)
# llama.cpp and Ollama name one file of a repository in these ways.
_GGUF_NAME = re.compile(
    r"(?P<repository>[\w.-]{1,96}/[\w.-]{1,96})(?:(?P<size>:(?:UD-)?(?:I?Q|B?F)\d\w{0,9})|/[\w./-]+\.gguf)",
    re.ASCII | re.IGNORECASE,
)
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_GENERATES_TEXT = re.compile(r"ForCausalLM|LMHeadModel|ForConditionalGeneration")


@dataclass(frozen=True)
class HubModel:
    info: ModelInfo
    # Each file may have at most this many bytes.
    files: Mapping[str, int]
    # This says whether it or its base needs an account on the Hub.
    gated: bool = False
    # Its weights are stored in this dtype, if the Hub says.
    dtype: str | None = None
    # Its chat template shows this. `thinking.will_think` says whether it then needs the generated protocol.
    thinking: Thinking = "never"
    # An adapter runs on this model.
    base: "HubModel | None" = None

    @property
    def repositories(self) -> list["HubModel"]:
        return [self.base, self] if self.base else [self]

    @property
    def own_bytes(self) -> int:
        return sum(self.files.values())

    @property
    def download_bytes(self) -> int:
        return sum(repository.own_bytes for repository in self.repositories)


def parse_name(text: str, revision: str | None = None) -> tuple[str, str | None]:
    """The repository and the revision, from a name or a pasted address, which may hold both."""
    name = text.strip()
    if address := _ADDRESS.fullmatch(name):
        name, linked = address["name"], unquote(address["revision"] or "main")
        if revision and linked not in ("main", revision):
            raise ModelError(f"The address is of revision {linked[:100]!r}, but {revision!r} was asked for. Give one.")
        revision = revision or (None if linked == "main" else linked)
    if gguf := _GGUF_NAME.fullmatch(name):
        raise gguf_refusal(gguf["repository"] + (gguf["size"] or ""))
    if not _NAME.fullmatch(name):
        raise ModelError(f"{name[:100]!r} is not a Hugging Face model name, such as distilbert/distilgpt2.")
    if revision and not _REVISION.fullmatch(revision):
        raise ModelError(f"{revision[:100]!r} is not a revision. Give a branch, a tag or a commit.")
    return name, revision or None


def gguf_refusal(name: str, *, on_hub: bool = True) -> ModelError:
    return ModelError(
        f"{name} is in the GGUF format, which needs a server. Run `llama-server {'-hf' if on_hub else '-m'} {name}`, "
        "then evaluate llamacpp:MODEL with --base-url, or submit the server's address as a model behind an API."
    )


def resolve(
    name: str,
    revision: str | None = None,
    *,
    token: bool | None = None,
    classifier: bool = False,
    template: bool = True,
) -> HubModel:
    """Pin a branch or tag to its commit, and refuse what cannot be evaluated, without downloading any weights.

    An adapter's base is pinned too. The revision `REVISION+COMMIT` chooses the base's commit.
    `token=False` asks as an anonymous visitor, whatever login this machine has.
    `classifier=True` asks for a text classifier in place of a language model.
    `template=False` leaves the chat template unread and `thinking` unset, for a caller that loads the model anyway.
    """
    revision, base_commit = split_revision(revision)
    repository = _Repository.ask(name, revision, token)
    if repository.is_adapter and not classifier:
        base_name, base_revision = _base_of(repository)
        base = _Repository.ask(base_name, base_commit or base_revision, token)
        model = _as_adapter(repository, _as_model(base, classifier=False))
        sources = [repository, base]
    elif base_commit:
        raise ModelError(f"{name} is not an adapter, so its revision cannot name the commit of a base.")
    else:
        model = _as_model(repository, classifier=classifier)
        sources = [repository]
    if template and (source := next(filter(None, map(_Repository.chat_template, sources)), None)):
        return replace(model, thinking=check_template(name, source))
    return model


def split_revision(revision: str | None) -> tuple[str | None, str | None]:
    """The repository's own revision, and the commit of its base if that is given."""
    own, _, base_commit = (revision or "").partition("+")
    return own or None, base_commit or None


@dataclass(frozen=True)
class _Repository:
    """What the Hub says of one commit. Its owner wrote much of that, so any field may be absent or absurd."""

    listing: huggingface_hub.ModelInfo
    commit: str
    token: bool | None

    @classmethod
    def ask(cls, name: str, revision: str | None, token: bool | None) -> Self:
        with _explained(name, revision):
            listing = huggingface_hub.model_info(
                name, revision=revision, files_metadata=True, timeout=TIMEOUT_SECONDS, token=token
            )
        if not (listing.sha and _COMMIT.fullmatch(listing.sha)):
            raise TransientError(f"The Hugging Face Hub did not say which commit {name} is at.")
        return cls(listing, listing.sha, token)

    @property
    def name(self) -> str:
        return self.listing.id

    @property
    def config(self) -> dict[str, Any]:
        return self.listing.config if isinstance(self.listing.config, dict) else {}

    @property
    def listed_sizes(self) -> dict[str, int | None]:
        return {file.rfilename: file.size for file in self.listing.siblings or ()}

    @property
    def has_weights(self) -> bool:
        return any(file.endswith(".safetensors") and MODEL_FILE.fullmatch(file) for file in self.listed_sizes)

    @property
    def is_adapter(self) -> bool:
        return lora.CONFIG in self.listed_sizes and not self.has_weights

    def info(self, **fields: Any) -> ModelInfo:
        card, created = self.listing.card_data, self.listing.created_at
        licence, released = _label(card.get("license")) if card else None, created.date() if created else None
        return ModelInfo(name=self.name, revision=self.commit, licence=licence, released=released, **fields)

    def sizes(self, allowed: re.Pattern[str]) -> dict[str, int]:
        return {file: self._size(file) for file in self.listed_sizes if allowed.fullmatch(file)}

    def chat_template(self) -> str | None:
        """The template as text. The Hub usually sends it along, so that no file has to be read."""
        if isinstance(template := self.config.get("chat_template_jinja"), str):
            return template
        if "chat_template.jinja" in self.listed_sizes and not self.listing.gated:
            return self.read("chat_template.jinja")
        for part in map(self.config.get, ("tokenizer_config", "processor_config")):
            if isinstance(part, dict) and isinstance(template := part.get("chat_template"), str):
                return template
        return None

    def read(self, file: str) -> str:
        """A small file, which is kept out of the cache since the model may yet be refused."""
        size = self._size(file)
        if _SMALL_FILE_BYTES < size != UNSIZED_FILE_BYTES:
            raise ModelError(f"{file} of {self.name} is larger than {_SMALL_FILE_BYTES:,} bytes.")
        cap = _cap(self.name, file, min(size, _SMALL_FILE_BYTES))
        with tempfile.TemporaryDirectory(prefix="sextant-hub-") as cache, _explained(self.name, self.commit):
            path = huggingface_hub.hf_hub_download(
                self.name, file, revision=self.commit, token=self.token, cache_dir=cache, tqdm_class=cap
            )
            return Path(path).read_text(encoding="utf-8", errors="replace")

    def _size(self, file: str) -> int:
        if (size := self.listed_sizes[file]) is None:
            with _explained(self.name, self.commit):
                url = huggingface_hub.hf_hub_url(self.name, file, revision=self.commit)
                size = huggingface_hub.get_hf_file_metadata(url, token=self.token, timeout=TIMEOUT_SECONDS).size
        return UNSIZED_FILE_BYTES if size is None else size


def _as_model(repository: _Repository, *, classifier: bool) -> HubModel:
    name, config, counts = repository.name, repository.config, repository.listing.safetensors
    if repository.is_adapter:
        raise ModelError(f"{name} is an adapter, and a whole model is needed here. Merge it into its base first.")
    if not repository.has_weights:
        if any(file.lower().endswith(".gguf") for file in repository.listed_sizes):
            raise gguf_refusal(name)
        raise ModelError(
            f"{name} has no model.safetensors weights. Other formats can run code, so convert it to safetensors."
        )
    if "config.json" not in repository.listed_sizes:
        raise ModelError(f"{name} has no config.json, so it is not a transformers model.")
    architectures = config.get("architectures")
    architecture = _label(architectures[0]) if isinstance(architectures, list) and architectures else None
    if architecture and classifier:
        require_classifier(name, architecture)
    elif architecture and not _GENERATES_TEXT.search(architecture):
        raise ModelError(f"{name} is a {architecture}, which does not generate text. Choose a language model.")
    if not classifier:
        loadable.require_language_model(name, config)
    loadable.require_readable_weights(name, config)
    return HubModel(
        repository.info(architecture=architecture, parameters=counts.total if counts else None),
        repository.sizes(MODEL_FILE),
        gated=bool(repository.listing.gated),
        dtype=loadable.stored_dtype(counts.parameters) if counts else None,
    )


def _base_of(adapter: _Repository) -> tuple[str, str | None]:
    if lora.WEIGHTS not in adapter.listed_sizes:
        raise ModelError(
            f"{adapter.name} has no {lora.WEIGHTS}. Other formats can run code, so convert it to safetensors."
        )
    base, revision = lora.parse_config(adapter.name, adapter.read(lora.CONFIG)).base
    try:
        return parse_name(base, revision)
    except ModelError as error:
        raise ModelError(f"The base of the adapter {adapter.name} must be on the Hub. {error}") from error


def _as_adapter(adapter: _Repository, base: HubModel) -> HubModel:
    inherited = base.info.model_dump(include={"architecture", "parameters"})
    return HubModel(
        adapter.info(base=base.info.name, base_revision=base.info.revision, **inherited),
        adapter.sizes(ADAPTER_FILE),
        gated=base.gated or bool(adapter.listing.gated),
        dtype=base.dtype,
        base=base,
    )


def _label(claim: object) -> str | None:
    return "".join(filter(str.isprintable, claim[:100])) if isinstance(claim, str) else None


def require_classifier(name: str, architecture: str) -> None:
    if not architecture.endswith("ForSequenceClassification"):
        raise ModelError(f"{name} is a {architecture[:100]}, which does not classify text. Choose a text classifier.")


def download(model: HubModel, *, token: bool | str | None = None) -> Path:
    """The folder of one repository. A token that is given as a string goes with these requests and is not stored."""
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
    for file in "config.json", lora.CONFIG:
        if isinstance(config := huggingface_hub.try_to_load_from_cache(name, file, revision=revision), str):
            return Path(config).parent
    return None


@contextmanager
def _explained(name: str, revision: str | None) -> Iterator[None]:
    try:
        yield
    except hub_errors.HfHubHTTPError as error:
        raise _explain_status(error, name, revision) from error
    except hub_errors.HFValidationError as error:
        raise ModelError(f"{name!r} is not a Hugging Face model name: {first_line(error)}") from error
    # Xet, the Hub's usual transport for weights, reports a failed transfer as a RuntimeError.
    except (httpx2.HTTPError, OSError, ValueError, RuntimeError, hub_errors.XetDownloadError) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise TransientError(f"Cannot write {name} to the model cache ({error.strerror}).") from error
        # For a file, the client hides most of the Hub's answers behind advice to check the connection.
        if isinstance(error.__cause__, hub_errors.HfHubHTTPError):
            raise _explain_status(error.__cause__, name, revision) from error
        raise TransientError(f"Cannot fetch {name} from the Hugging Face Hub ({first_line(error)}).") from error


def _explain_status(error: hub_errors.HfHubHTTPError, name: str, revision: str | None) -> EvaluationError:
    """Only what the Hub says of the repository itself is a verdict on the model."""
    status = error.response.status_code
    if isinstance(error, hub_errors.GatedRepoError):
        return ModelError(
            f"{name} is gated, and the Hub refused access. Whoever runs Sextant must accept its terms on the Hub, "
            "and set HF_TOKEN to a token of that account."
        )
    if isinstance(error, hub_errors.RevisionNotFoundError):
        return ModelError(f"{name} has no branch, tag or commit {revision!r}. Check the revision.")
    if isinstance(error, hub_errors.DisabledRepoError):
        return ModelError(f"The Hugging Face Hub has disabled {name}, so nobody can download it.")
    # The Hub answers 401 for a missing repository too, and its client tells that from a bad token. A mirror may
    # answer with a bare status. For a file that was listed, such a status comes from the storage behind the Hub.
    path = error.response.url.path
    unlisted = status in (400, 403, 404) and "/api/models/" in path and "/xet-read-token/" not in path
    if isinstance(error, hub_errors.RepositoryNotFoundError) or unlisted:
        wanted = f"{name} at revision {revision!r}" if revision else name
        return NoSuchModelError(
            f"The Hugging Face Hub has no public model {wanted}. Check the spelling, and that it is not private."
        )
    if status == 401:
        return TransientError(
            "The Hugging Face Hub refused this machine's token. Whoever runs Sextant must replace or unset HF_TOKEN."
        )
    if status == 402:
        return TransientError(
            f"The Hugging Face Hub will not send {name}, since this machine or its account has reached its limit on "
            "downloads. Wait, or raise the limit on the Hub."
        )
    return TransientError(f"The Hugging Face Hub answered {status} for {name}.")
