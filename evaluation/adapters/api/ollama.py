"""Notice what Ollama changes in a prompt without saying so."""

from dataclasses import replace

from evaluation.adapters.api.client import Client
from evaluation.errors import ModelError
from evaluation.messages import Context

FINGERPRINT = "fp_ollama"
# Half of the smallest window that Ollama has had by default.
_SMALLEST_WINDOW = 1024
_TOKENS_AROUND_A_MESSAGE = 32
_PADDING = " and so on, and so forth"
# One letter, and room for the tokens that open any text.
_MOST_TOKENS_FOR_A_LETTER = 4


class WindowWatch:
    """Ollama drops whole messages from the front of a chat that is too long, and the middle of one long message."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._window_at_least = _SMALLEST_WINDOW

    def was_cut(self, context: Context, tokens_read: int | None) -> bool:
        """If a longer first message adds nothing to the tokens that are read, that message is not read whole."""
        texts = [context] if isinstance(context, str) else [message.text for message in context]
        # A token is at least one byte, so a message that was dropped would have fitted.
        longest = max(len(text.encode()) for text in texts) + _TOKENS_AROUND_A_MESSAGE
        if not tokens_read or tokens_read + longest <= self._window_at_least:
            return False
        padded_tokens = self._client.ask(_padded(context), 1).input_tokens or 0
        self._window_at_least = max(self._window_at_least, padded_tokens)
        return padded_tokens <= tokens_read


def require_plain_completions(client: Client) -> None:
    if (client.ask("a", 1).input_tokens or 0) > _MOST_TOKENS_FOR_A_LETTER:
        raise ModelError(
            f"Ollama puts even plain text into the chat template of {client.endpoint.model}, so chat cannot be turned "
            'off. Leave it on, or create the model with TEMPLATE "{{ .Prompt }}".'
        )


def _padded(context: Context) -> Context:
    if isinstance(context, str):
        return context + _PADDING
    # Ollama never drops a system message.
    first = next((message for message in context if message.role != "system"), None)
    return [replace(message, parts=(*message.parts, _PADDING)) if message is first else message for message in context]
