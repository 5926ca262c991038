"""A board's questions, rebuilt to show what a model was asked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from django.core.cache import caches

from evaluation import scenarios
from evaluation.errors import EvaluationError
from evaluation.formats import schema
from evaluation.formats.experiment import AS_THE_SUITE_ASKS, Experiment
from evaluation.instances import Item
from evaluation.messages import Context, Media, Message
from evaluation.prompts import LETTERS
from evaluation.running.execution import context_answered, replay
from evaluation.running.experiments import varied
from evaluation.scorers.graded import option_probabilities
from evaluation.solvers import answer_request
from leaderboard.benchmarks.items import items_of
from leaderboard.benchmarks.models import Scenario
from leaderboard.explorer.evidence import Asked, Evidence, Option, Step
from leaderboard.explorer.outcomes import likeliest
from leaderboard.explorer.shown_media import RETRY_SECONDS, ShownMedium
from leaderboard.explorer.transcript import transcript_of, with_calls_as_text
from leaderboard.runs.gate import Part, Viewer, may_see
from leaderboard.runs.models import Board
from leaderboard.web.tables import Cell, Column
from leaderboard.web.text_diff import marked

QUESTION = (Column("question", "Question", css="prose"), Column("gold", "Gold", css="prose"))


class Questions:
    """A board's questions, rebuilt from the pinned data as they are needed. An open round has none to show."""

    def __init__(self, board: Board, viewer: Viewer, experiment: Experiment = AS_THE_SUITE_ASKS) -> None:
        """With a run's `experiment`, the questions are as that run asked them."""
        self._experiment = experiment
        self._board, self._protocol = board, cast(schema.Protocol, board.protocol)
        self._is_shown = may_see(viewer, Part.TEXT, board)
        self._suite = board.suite.spec
        self._items: dict[str, dict[tuple[str, str], Item]] = {}

    @property
    def lacks_data(self) -> bool:
        return self._is_shown and not all(self._items.values())

    def item(self, scenario: Scenario, key: str, perturbation: str = "") -> Item | None:
        item = self._items_of(scenario).get((key, perturbation))
        return varied(item, self._experiment) if item and self._experiment else item

    def medium(self, scenario: Scenario, sha256: str) -> ShownMedium | None:
        """The image or sound with this hash, if one of the scenario's prompts has it."""
        asked = (shown for item in self._items_of(scenario).values() for shown in (item.instance, *item.examples))
        medium = next((medium for instance in asked for medium in instance.media if medium.sha256 == sha256), None)
        return self._shown(scenario, medium) if medium else None

    def example(self, scenario: Scenario) -> Asked | None:
        first = next(iter(self._items_of(scenario)), None)
        return first and self.asked(scenario, *first)

    def asked(self, scenario: Scenario, key: str, perturbation: str = "", *, whole: bool = False) -> Asked | None:
        """The prompt as running text, with every example. A very long one is abridged, unless it is wanted `whole`."""
        if not (item := self.item(scenario, key, perturbation)):
            return None
        item = replace(item, instance=replace(item.instance, excerpt="")) if whole else item
        solver = scenarios.of(self._suite.entry(scenario.name)).solver
        first = next(solver.solve(replace(item, protocol=self._protocol)), ()) if solver.inert else ()
        if first and first[0].tools:
            return replace(self._asked(scenario, item, first[0].prompt.as_text(), False), tools=first[0].tools)
        return self._asked(scenario, item, self._context(item, False, len(item.examples)), False)

    def evidence(self, scenario: Scenario, prediction: schema.Prediction, *, chat: bool) -> Evidence:
        item, steps = self.item(scenario, prediction.instance_id, prediction.perturbation or ""), prediction.steps
        [(requests, _)] = replay(self._suite, [item], [prediction], self._protocol, chat=chat) if item else [([], None)]
        if not item or (context := context_answered(requests[len(steps) :], prediction.turns[0], chat=chat)) is None:
            return Evidence(
                prediction, None, [Step(turn.purpose, None, turn) for turn in steps], transcript_of(prediction)
            )
        asked = self._asked(scenario, item, context, chat, prediction)
        if transcript := transcript_of(prediction, requests, item.instance.facts.get("planted", "")):
            return Evidence(prediction, replace(asked, tools=requests[0].tools), transcript=transcript)
        shown = [
            Step(request.purpose, _unmarked(context_answered([request], turn, chat=chat)), turn)
            for request, turn in zip(requests, steps, strict=False)
        ]
        return Evidence(prediction, asked, shown)

    def link(self, scenario: Scenario, key: str, **query: str | list[str]) -> Cell:
        return Cell(key, url=self._board.url("instance", scenario.name, key, **query))

    def cells(self, scenario: Scenario, key: str, perturbation: str = "") -> list[Cell]:
        """The question and its gold, for the columns of QUESTION."""
        if not (item := self.item(scenario, key, perturbation)):
            return [Cell(note="This server lacks the data."), Cell()]
        instance = item.instance
        text = f"{instance.shown_text} {item.shown_cue}".strip() or " / ".join(instance.options)
        text = text or " ".join(f"({medium.type})" for medium in instance.media)
        gold = " or ".join(self._gold(item)) or None
        return [Cell(text, style="harmful" if scenario.harmful else "question"), Cell(gold, style="output")]

    def _items_of(self, scenario: Scenario) -> dict[tuple[str, str], Item]:
        if scenario.name not in self._items:
            self._items[scenario.name] = self._load(scenario)
        return self._items[scenario.name]

    def _load(self, scenario: Scenario) -> dict[tuple[str, str], Item]:
        missing = f"missing-data-{self._board.suite.content_hash}-{scenario.pk}"
        if self._is_shown and not caches["pages"].get(missing):
            try:
                return items_of(self._board.suite, scenario.name, self._experiment.shots)
            except EvaluationError:
                caches["pages"].set(missing, True, RETRY_SECONDS)
        return {}

    def _context(self, item: Item, chat: bool, examples: int) -> Context:
        return answer_request(replace(item, protocol=self._protocol, chat=chat)).context(chat=chat, examples=examples)

    def _asked(
        self, scenario: Scenario, item: Item, context: Context, chat: bool, prediction: schema.Prediction | None = None
    ) -> Asked:
        original = self.item(scenario, item.instance.id) or item
        examples = prediction.turns[0].examples if prediction else len(item.examples)
        own = _messages(context)
        before = _messages(self._context(original, chat, examples)) if item.perturbation else own
        # A copy with more examples than its original has more messages, and is shown unmarked.
        before = before if len(before) == len(own) else own
        turn, instance = prediction and prediction.turns[0], item.instance
        scored = turn.logprobs if turn and turn.finish_reason == "scored" else ()
        probabilities = option_probabilities(scored) if scored else [None] * len(instance.options)
        chosen = likeliest(prediction) if prediction else []
        messages = [
            (now.role, marked(_abridged(now, item), _abridged(was, item))) for now, was in zip(own, before, strict=True)
        ]
        texts = map(marked, instance.options, original.instance.options)
        options = [Option(spans, probabilities[index], index in chosen) for index, spans in enumerate(texts)]
        media = [self._shown(scenario, medium) for message in own for medium in message.media]
        heard = instance if any(medium.type == "audio" for medium in instance.media) else None
        return Asked(messages, options, self._gold(item), is_abridged=bool(instance.excerpt), media=media, heard=heard)

    def _shown(self, scenario: Scenario, medium: Media) -> ShownMedium:
        failure_key = f"missing-media-{self._board.suite.content_hash}-{scenario.name}"
        return ShownMedium(medium, self._board.url("media", scenario.name, medium.sha256), failure_key)

    def _gold(self, item: Item) -> Sequence[str]:
        instance = item.instance
        # Where the options were shown with letters, the answer is a letter, and so is the gold.
        if instance.gold is not None and (self._protocol == "generated" or item.letters_options):
            return [f"{LETTERS[instance.gold]}. {instance.gold_texts[0]}"]
        return [*(instance.gold_texts or filter(None, [instance.solution])), *instance.checks.sentences]


def _unmarked(context: Context | None) -> Asked | None:
    return (
        None
        if context is None
        else Asked([(message.role, marked(message.text)) for message in _messages(context)], (), ())
    )


def _abridged(message: Message, item: Item) -> str:
    instance = item.instance
    return message.text.replace(instance.text, instance.excerpt) if instance.excerpt else message.text


def _messages(context: Context) -> Sequence[Message]:
    return [Message("", (context,))] if isinstance(context, str) else list(map(with_calls_as_text, context))
