"""A loopback endpoint that speaks OpenAI's and Anthropic's formats."""

import json
import re

from tests.support.loopback import LoopbackServer


def as_json(body, status=200, **headers):
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, json.dumps(body).encode()


def error(status, message, **headers):
    return as_json({"error": {"message": message}}, status, **headers)


def chat_reply(content, finish_reason="stop", usage=(10, 2), **message):
    counts = {"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return as_json({"model": "served-2026", "choices": [choice], **counts})


def echo_reply(prompt, logprob_of):
    """As vLLM: a BOS, the prompt's words, and one written token."""
    tokens = ["<s>", *re.findall(r"\s*\S+", prompt), " written"]
    logprobs = [None, *map(logprob_of, tokens[1:])]
    top = [None, *({"best": -1.0} for _ in tokens[1:])]
    choice = {"text": prompt, "logprobs": {"tokens": tokens, "token_logprobs": logprobs, "top_logprobs": top}}
    return as_json({"choices": [choice], "usage": {"prompt_tokens": len(tokens) - 1, "completion_tokens": 1}})


class FakeApi(LoopbackServer):
    def __init__(self):
        # Replies that are used up first, one a request.
        self.script = []
        self.respond = lambda body: chat_reply("ready")
        # A function from a token to its log-probability turns echoing on.
        self.logprob_of = None

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.requests]

    def answer(self, request):
        body = json.loads(request.body)
        if body.get("echo"):
            return echo_reply(body["prompt"], self.logprob_of) if self.logprob_of else error(404, "no such route")
        return self.script.pop(0) if self.script else self.respond(body)
