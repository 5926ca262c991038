"""The kinds of endpoint, and how a model's name picks one."""

import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from evaluation.errors import ModelError

# For any address that is not a provider's own, so that a provider's key is never sent elsewhere.
OTHER_KEY_VARIABLE = "SEXTANT_API_KEY"


@dataclass(frozen=True)
class Provider:
    base_url: str
    key_variable: str | None = None
    limit_field: str = "max_tokens"
    # Whether it may return a prompt's log-probabilities, and so is worth probing.
    may_score: bool = False
    # The window that it may have by default, if it cuts a longer prompt without saying so.
    silent_window: int | None = None


PROVIDERS = {
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "max_completion_tokens"),
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "openrouter": Provider("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "vllm": Provider("http://localhost:8000/v1", may_score=True),
    "llamacpp": Provider("http://localhost:8080/v1", may_score=True),
    "ollama": Provider("http://localhost:11434/v1", silent_window=4096),
}


@dataclass(frozen=True)
class Endpoint:
    kind: str
    provider: Provider
    model: str
    base_url: str
    key: str | None

    def __repr__(self) -> str:
        return f"<Endpoint {self.kind}:{self.model}>"


def find_endpoint(name: str, base_url: str | None, api_key: str | None) -> Endpoint:
    """`KIND:MODEL`, or a bare model name with the address of any OpenAI-compatible server."""
    kind, model = split_name(name)
    provider = PROVIDERS[kind]
    url = (base_url or provider.base_url).strip().rstrip("/")
    _check_address(url)
    own_key = provider.key_variable if url == provider.base_url else None
    endpoint = make_endpoint(kind, model, url, (api_key or os.environ.get(own_key or OTHER_KEY_VARIABLE, "")).strip())
    if own_key and not endpoint.key:
        raise ModelError(f"{kind} needs a key. Set {own_key}.")
    return endpoint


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
    return Endpoint(kind, provider, model, url, key or None)


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and not ("@" in parts.netloc or parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    # The address goes into the record, so it must not be able to carry a secret.
    if not is_plain or parts.scheme not in ("http", "https") or not url.isprintable():
        raise ModelError("The base URL must look like https://host/v1, with no password and no query.")
