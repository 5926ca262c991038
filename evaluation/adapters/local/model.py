"""A transformers model behind the adapter interface."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice

from evaluation.adapters.base import Generation, Likelihood, Request
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.local import devices, loading
from evaluation.adapters.local.encoding import Encoder, Rendered, Tokens
from evaluation.adapters.local.engine.selection import select_engine
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask
from evaluation.adapters.local.stopping import StopRule
from evaluation.adapters.options import LoadOptions
from evaluation.errors import ModelError
from evaluation.formats.schema import Settings, Setup, Turn
from evaluation.hardware import describe_hardware, library_versions
from evaluation.prompts import Context

# Requests tokenised and sent to the engine together. It bounds memory, however many there are.
CHUNK = 2048
# Six decimals keep all that float32 knows of a log-probability.
DECIMALS = 6


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, options: LoadOptions) -> None:
        device = devices.pick_device(options.device)
        dtype = devices.pick_dtype(options.dtype, device)
        config = loading.load_config(checkpoint)
        self.tokenizer = loading.load_tokenizer(checkpoint, config)
        template = self.tokenizer.chat_template
        if options.chat and not template:
            raise ModelError(f"{checkpoint.info.name} has no chat template. Evaluate it with chat off.")
        self.network = loading.load_network(checkpoint, config, device, dtype)
        parameters = self.network.num_parameters()
        self.chat = bool(template) and options.chat is not False
        self.context_window = loading.context_window(config, self.tokenizer)
        self.encoder = Encoder(self.tokenizer, wrap_strings=bool(options.chat))
        self._end_tokens = loading.end_token_ids(self.network, self.tokenizer)
        self.engine, note = select_engine(self.network, self.encoder, options.engine)
        self.setup = Setup(
            model=checkpoint.info.model_copy(
                update={
                    "architecture": type(self.network).__name__,
                    "parameters": parameters,
                    "has_chat_template": bool(template),
                }
            ),
            settings=Settings(
                dtype=dtype,
                chat=self.chat,
                device=device.type,
                engine=self.engine.name,
                engine_note=note,
                context_window=self.context_window,
                chat_template_sha256=hashlib.sha256(str(template).encode()).hexdigest() if self.chat else None,
            ),
            hardware=describe_hardware(devices.accelerator_name(device)),
            libraries=library_versions("torch", "transformers", "tokenizers"),
        )

    def score(self, pairs: Iterable[tuple[Context, str]]) -> list[Likelihood]:
        """The likelihood of each continuation after its context."""
        results: list[Likelihood] = []
        remaining = iter(pairs)
        while chunk := list(islice(remaining, CHUNK)):
            rendered = [(self.encoder.render(context, thinking=False), ending) for context, ending in chunk]
            tasks = [ScoreTask(*pair) for pair in self.encoder.encode_pairs(rendered)]
            for number, task in enumerate(tasks, start=len(results)):
                self._require_room(number, task.length)
            results += self.engine.score(tasks)
        return results

    def generate(
        self, prompts: Iterable[Context], max_tokens: int = 64, stop: Sequence[str] | None = None
    ) -> list[Generation]:
        """Greedy replies. Where the context window leaves less room than `max_tokens`, a reply is shorter."""
        stop = [stop] if isinstance(stop, str) else list(stop or ())
        if max_tokens < 1 or not all(stop):
            raise ModelError("max_tokens must be at least 1, and a stop string cannot be empty.")
        results: list[Generation] = []
        remaining = iter([prompts] if isinstance(prompts, str) else prompts)
        while chunk := [self.encoder.render(prompt) for prompt in islice(remaining, CHUNK)]:
            encoded = self.encoder.encode(chunk)
            for number, tokens in enumerate(encoded, start=len(results)):
                self._require_room(number, len(tokens))
            results += self._write([(*prompt, max_tokens, stop) for prompt in zip(chunk, encoded, strict=True)])
        return results

    def respond(self, requests: Sequence[Request]) -> list[Turn]:
        """A prompt that is too long loses examples, and is flagged if it does not fit even with none."""
        turns: dict[Request, Turn] = {}
        turns |= self._respond_by_scoring([request for request in requests if request.continuations])
        turns |= self._respond_by_writing([request for request in requests if not request.continuations])
        return [
            turns.get(request) or request.turn(chat=self.chat, examples=0, finish_reason="prompt_too_long")
            for request in requests
        ]

    def _respond_by_scoring(self, requests: Sequence[Request]) -> dict[Request, Turn]:
        fitted = {}
        for request in requests:
            for examples in range(len(request.prompt.examples), -1, -1):
                context = self._render(request, examples)
                pairs = self.encoder.encode_pairs([(context, ending) for ending in request.continuations])
                tasks = [ScoreTask(*pair) for pair in pairs]
                if self._room(max(task.length for task in tasks)) >= 0:
                    fitted[request] = examples, tasks
                    break
        results = iter(self.engine.score([task for _, tasks in fitted.values() for task in tasks]))
        turns = {}
        for request, (examples, tasks) in fitted.items():
            options = list(islice(results, len(tasks)))
            turns[request] = request.turn(
                chat=self.chat,
                examples=examples,
                finish_reason="scored",
                logprobs=[round(option.logprob, DECIMALS) for option in options],
                greedy=[option.is_greedy for option in options],
                prompt_tokens=len(tasks[0].context),
                output_tokens=0,
            )
        return turns

    def _respond_by_writing(self, requests: Sequence[Request]) -> dict[Request, Turn]:
        fitted = {}
        for request in requests:
            # A budget of more than half the window shrinks before any example is given up for it.
            reserved = min(request.max_tokens, (self.context_window or 2 * request.max_tokens) // 2)
            for examples in range(len(request.prompt.examples), -1, -1):
                context = self._render(request, examples)
                [tokens] = self.encoder.encode([context])
                if self._room(len(tokens)) >= (reserved - 1 if examples else 0):
                    fitted[request] = examples, (context, tokens, request.max_tokens, request.stop)
                    break
        replies = self._write([job for _, job in fitted.values()])
        return {
            request: request.turn(
                chat=self.chat,
                examples=examples,
                finish_reason=reply.finish_reason,
                output=reply.raw_text,
                reasoning_opened=reply.reasoning_opened,
                logprobs=[round(logprob, DECIMALS) for logprob in reply.token_logprobs],
                prompt_tokens=reply.prompt_tokens,
                output_tokens=reply.output_tokens,
            )
            for (request, (examples, _)), reply in zip(fitted.items(), replies, strict=True)
        }

    def _render(self, request: Request, examples: int) -> Rendered:
        context = request.prompt.with_examples(examples).render(chat=self.chat)
        return self.encoder.render(context, thinking=not request.continuations)

    def _write(self, jobs: Sequence[tuple[Rendered, Tokens, int, Sequence[str]]]) -> list[Generation]:
        rules, tasks = [], []
        for context, tokens, max_tokens, stop in jobs:
            rules.append(StopRule(self.encoder, tokens, stop, self._end_tokens, context.opens_reasoning))
            # The last token is written but never read, so it needs no position.
            tasks.append(GenerateTask(tokens, int(min(max_tokens, self._room(len(tokens)) + 1)), rules[-1]))
        written = self.engine.generate(tasks)
        return [rule.generation(one.tokens, one.logprobs) for rule, one in zip(rules, written, strict=True)]

    def _room(self, length: int) -> float:
        return (self.context_window or float("inf")) - length

    def _require_room(self, number: int, length: int) -> None:
        if self._room(length) < 0:
            raise ModelError(
                f"Input {number} has {length} tokens, and the context window of "
                f"{self.setup.model.name} is {self.context_window}. Shorten it."
            )
