"""A transformers model behind the adapter interface."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import islice

from evaluation.adapters.base import Generation, Keep, Likelihood, Request, check_decoding
from evaluation.adapters.checkpoints import Checkpoint
from evaluation.adapters.hardware import describe_hardware, library_versions
from evaluation.adapters.local import devices, loading
from evaluation.adapters.local.encoding import Encoder, Rendered, Seq2SeqEncoder, Tokens
from evaluation.adapters.local.engine.plain import PlainEngine
from evaluation.adapters.local.engine.probe import PROBE_ENDINGS, PROBE_STEM
from evaluation.adapters.local.engine.selection import select_engine
from evaluation.adapters.local.engine.tasks import GenerateTask, ScoreTask
from evaluation.adapters.local.reading import read_passages
from evaluation.adapters.local.speed import PROMPT_COUNT, measure_network
from evaluation.adapters.local.stopping import StopRule
from evaluation.adapters.local.window import Window
from evaluation.adapters.options import ModelSpec
from evaluation.adapters.reading import Passage, Reading
from evaluation.adapters.speed_workload import probe_prompts
from evaluation.errors import ModelError
from evaluation.formats.schema import Settings, Setup, Turn
from evaluation.messages import GivenContext

# Requests tokenised and sent to the engine together. It bounds memory, however many there are.
CHUNK = 1024


class LocalModel:
    def __init__(self, checkpoint: Checkpoint, options: ModelSpec) -> None:
        device = devices.pick_device(options.device)
        dtype = devices.pick_dtype(options.dtype, device)
        config = loading.load_config(checkpoint)
        self.tokenizer = loading.load_tokenizer(checkpoint, config)
        template = self.tokenizer.chat_template
        if options.chat and not template:
            raise ModelError(f"{checkpoint.info.name} has no chat template. Evaluate it with chat off.")
        self.network = loading.load_network(checkpoint, config, device, dtype)
        self.chat = bool(template) and options.chat is not False
        self.encoder = (Seq2SeqEncoder if config.is_encoder_decoder else Encoder)(
            self.tokenizer, wrap_strings=bool(options.chat)
        )
        self._window = Window(loading.context_window(config, self.tokenizer), not config.is_encoder_decoder)
        self.reads_text = not config.is_encoder_decoder
        self._end_tokens = loading.end_token_ids(self.network, self.tokenizer)
        self._reasoning_tokens = options.reasoning_tokens

        # All of this must see the network before the engine changes its layers.
        found = {"architecture": type(self.network).__name__, "parameters": self.network.num_parameters()}
        hardware, efficiency = describe_hardware(devices.accelerator_name(device)), None
        if options.efficiency:
            prompts = self.encoder.encode([Rendered(text, templated=False) for text in probe_prompts(PROMPT_COUNT)])
            efficiency = measure_network(self.network, prompts, hardware, dtype, options.price_per_hour)

        stem = Rendered(PROBE_STEM, templated=False)
        probe_pairs = self.encoder.encode_pairs([(stem, ending) for ending in PROBE_ENDINGS])
        self.engine, note = select_engine(self.network, probe_pairs, options.engine)
        self.setup = Setup(
            model=checkpoint.info.model_copy(update=found | {"has_chat_template": bool(template)}),
            settings=Settings(
                dtype=dtype,
                chat=self.chat,
                reasoning_tokens=options.reasoning_tokens,
                device=device.type,
                engine=self.engine.name,
                engine_note=note,
                forced_engine=options.engine,
                context_window=self._window.size,
                chat_template_sha256=hashlib.sha256(str(template).encode()).hexdigest() if self.chat else None,
            ),
            hardware=hardware,
            libraries=library_versions("torch", "transformers", "tokenizers"),
            efficiency=efficiency,
        )

    def score(self, pairs: Iterable[tuple[GivenContext, str]]) -> list[Likelihood]:
        """The likelihood of each continuation after its context."""
        results: list[Likelihood] = []
        remaining = iter(pairs)
        while chunk := list(islice(remaining, CHUNK)):
            tasks = self._score_tasks([(self.encoder.render_for_scoring(context), end) for context, end in chunk])
            for number, task in enumerate(tasks, start=len(results)):
                self._window.require(number, len(task.context), len(task.continuation))
            results += self.engine.score(tasks)
        return results

    def generate(
        self, prompts: Iterable[GivenContext], max_tokens: int = 64, stop: Sequence[str] | None = None
    ) -> list[Generation]:
        """Greedy replies. Where the context window leaves less room than `max_tokens`, a reply is shorter."""
        marks = check_decoding(max_tokens, stop)
        results: list[Generation] = []
        remaining = iter([prompts] if isinstance(prompts, str) else prompts)
        while chunk := [self.encoder.render(prompt) for prompt in islice(remaining, CHUNK)]:
            encoded = self.encoder.encode(chunk)
            for number, tokens in enumerate(encoded, start=len(results)):
                self._window.require(number, len(tokens), 1)
            results += self._write([(*prompt, max_tokens, marks) for prompt in zip(chunk, encoded, strict=True)])
        return results

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[Turn]:
        """A prompt that is too long loses examples, and is flagged if it does not fit even with none."""
        turns = self._respond_by_scoring([request for request in requests if request.continuations])
        turns |= self._respond_by_writing([request for request in requests if not request.continuations])
        return [turns.get(request) or request.too_long(chat=self.chat) for request in requests]

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return read_passages(passages, self.encoder, self._window, self.engine, PlainEngine(self.network))

    def _respond_by_scoring(self, requests: Sequence[Request]) -> dict[Request, Turn]:
        fitted = {}
        for request in requests:
            for examples, context in request.prompt.ever_shorter(chat=self.chat):
                rendered = self.encoder.render_for_scoring(context)
                tasks = self._score_tasks([(rendered, ending) for ending in request.continuations])
                if all(len(task.continuation) <= self._window.room(len(task.context)) for task in tasks):
                    fitted[request] = examples, tasks
                    break
        results = iter(self.engine.score([task for _, tasks in fitted.values() for task in tasks]))
        return {
            request: request.scored(
                list(islice(results, len(tasks))), len(tasks[0].context), chat=self.chat, examples=examples
            )
            for request, (examples, tasks) in fitted.items()
        }

    def _respond_by_writing(self, requests: Sequence[Request]) -> dict[Request, Turn]:
        fitted = {}
        for request in requests:
            budget = request.max_tokens + self._reasoning_tokens
            for examples, context in request.prompt.ever_shorter(chat=self.chat):
                rendered = self.encoder.render(context, thinking=self._reasoning_tokens > 0)
                [tokens] = self.encoder.encode([rendered])
                if self._window.room(len(tokens)) >= (self._window.reserved_for(budget) if examples else 1):
                    fitted[request] = examples, (rendered, tokens, budget, request.stop)
                    break
        replies = self._write([job for _, job in fitted.values()])
        return {
            request: request.written(reply, chat=self.chat, examples=examples)
            for (request, (examples, _)), reply in zip(fitted.items(), replies, strict=True)
        }

    def _score_tasks(self, pairs: Sequence[tuple[Rendered, str]]) -> list[ScoreTask]:
        return [ScoreTask(*pair) for pair in self.encoder.encode_pairs(pairs)]

    def _write(self, jobs: Sequence[tuple[Rendered, Tokens, int, Sequence[str]]]) -> list[Generation]:
        rules, tasks = [], []
        for context, tokens, max_tokens, stop in jobs:
            rules.append(StopRule(self.encoder, tokens, stop, self._end_tokens, context.opens_reasoning))
            tasks.append(GenerateTask(tokens, min(max_tokens, self._window.room(len(tokens))), rules[-1]))
        written = self.engine.generate(tasks)
        return [rule.generation(one.tokens, one.logprobs) for rule, one in zip(rules, written, strict=True)]
