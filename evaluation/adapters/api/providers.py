"""The kinds of endpoint, and how a model's name picks one."""

import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlsplit

from evaluation.errors import ModelError
from evaluation.formats.schema import ModelInfo

# For any address that is not a provider's own, so that a provider's key is never sent elsewhere.
OTHER_KEY_VARIABLE = "SEXTANT_API_KEY"
_AZURE_URL_VARIABLE = "AZURE_OPENAI_ENDPOINT"
_AZURE_URL = re.compile(r"https://[a-z0-9-]+\.(openai|services\.ai|cognitiveservices)\.azure\.com(/|$)")


@dataclass(frozen=True)
class Provider:
    base_url: str
    key_variable: str | None = None
    limit_field: str = "max_tokens"
    # Whether it may return a prompt's log-probabilities, and so is worth probing.
    may_score: bool = False
    # Whether reasoning is a switch in the model's chat template, which is ignored if the template has none.
    runs_template: bool = False
    # Whether a reply names the exact version of the model, while its fingerprint varies by server.
    dates_its_models: bool = False


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "max_completion_tokens", dates_its_models=True),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    # Each customer has an address of their own.
    "azure": Provider("", "AZURE_OPENAI_API_KEY", "max_completion_tokens", dates_its_models=True),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", dates_its_models=True),
    "vllm": Provider("http://localhost:8000/v1", may_score=True, runs_template=True),
    "llamacpp": Provider("http://localhost:8080/v1", may_score=True, runs_template=True),
    "ollama": Provider("http://localhost:11434/v1"),
}


@dataclass(frozen=True)
class Endpoint:
    kind: str
    provider: Provider
    model: str
    base_url: str
    key: str | None

    def __repr__(self) -> str:
        return f"<Endpoint {self.name}>"

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.model}"

    def model_today(self) -> ModelInfo:
        """An endpoint names no revision, so the day on which it is asked stands in."""
        return ModelInfo(name=self.name, revision=str(datetime.now(UTC).date()), source="api")

    @property
    def headers(self) -> dict[str, str]:
        if self.kind == "anthropic":
            return {"anthropic-version": "2023-06-01"} | ({"x-api-key": self.key} if self.key else {})
        if not self.key:
            return {}
        return {"Authorization": f"Bearer {self.key}"} | ({"api-key": self.key} if self.kind == "azure" else {})


def find_endpoint(name: str, base_url: str | None, api_key: str | None) -> Endpoint:
    """`KIND:MODEL`, or a bare model name with the address of any OpenAI-compatible server."""
    kind, model = split_name(name)
    provider = PROVIDERS[kind]
    own_url = os.environ.get(_AZURE_URL_VARIABLE, "") if kind == "azure" else provider.base_url
    url = address_of(kind, base_url or own_url).strip().rstrip("/")
    # The HTTP client is slow to import, and a local model has no use for it.
    from evaluation.adapters.api.guard import parse_url

    # The address goes into the record, so it must not be able to carry a secret.
    parse_url(url)
    is_own = url == own_url.strip().rstrip("/") or (kind == "azure" and _AZURE_URL.match(url))
    own_key = provider.key_variable if is_own else None
    endpoint = make_endpoint(kind, model, url, (api_key or os.environ.get(own_key or OTHER_KEY_VARIABLE, "")).strip())
    if own_key and not endpoint.key:
        raise ModelError(f"{kind} needs a key. Set {own_key}.")
    return endpoint


def address_of(kind: str, given: str) -> str:
    if url := given.strip() or PROVIDERS[kind].base_url:
        return url
    raise ModelError(f"{kind} needs a base URL, such as https://RESOURCE.openai.azure.com.")


def split_name(name: str) -> tuple[str, str]:
    kind, _, model = name.strip().partition(":")
    return (kind.lower(), model.strip()) if kind.lower() in PROVIDERS else ("openai", name.strip())


def make_endpoint(kind: str, model: str, url: str, key: str) -> Endpoint:
    """From its arguments alone: this never reads the environment."""
    if not 0 < len(model) <= 180:
        raise ModelError(f"Give the model's name, of at most 180 characters, as {kind}:NAME.")
    if not (key.isascii() and key.isprintable()):
        raise ModelError("The API key has a character that cannot be sent in a header. Copy it again.")
    provider = PROVIDERS[kind]
    if kind == "openai" and url != provider.base_url:
        provider = Provider(url, may_score=True)
    # Azure's portal shows only the host.
    if kind == "azure" and not urlsplit(url).path:
        url += "/openai/v1"
    return Endpoint(kind, provider, model, url, key or None)
