"""Keep an imported run from the public if it answers the questions of a private board or an open round."""

import gzip
import io
from collections.abc import Iterable, Sequence
from functools import cached_property

from django.db import transaction

from evaluation.exchange.recognition import UNKNOWN_PROMPT, Recogniser, embedded_questions, generated_questions
from evaluation.scenarios.embedded import cluster_of
from leaderboard.benchmarks.models import Instance, SuiteVersion
from leaderboard.runs.boards import lock_board
from leaderboard.runs.gate import PUBLIC, Part, visible
from leaderboard.runs.models import ImportedPrompts, Run

_PROMPTS_A_ROW = 2000


class Secrets:
    """The questions that the public may not read."""

    def __init__(self) -> None:
        versions = SuiteVersion.objects.exclude(status=SuiteVersion.Status.FOREIGN)
        self.versions = list(versions.exclude(pk__in=visible(PUBLIC, Part.TEXT, versions)))

    def round_in(self, prompts: Sequence[str]) -> SuiteVersion | None:
        """The open round that one of the prompts is from."""
        sealed = (version for version in self.versions if version.is_sealed and prompts)
        return next((version for version in sealed if any(map(self._rounds[version].finds_in, prompts))), None)

    def are_in(self, run: Run) -> bool:
        """Whether the run was asked a private board's question, or has replies to prompts that cannot be checked."""
        if not self._questions:
            return False
        # A recording has no words to be known by, and release 1.0 kept no prompts. But a cluster is a question's hash.
        clusters = Instance.objects.filter(predictions__run=run).values_list("cluster", flat=True)
        if not self._clusters.isdisjoint(clusters):
            return True
        for packed in ImportedPrompts.objects.filter(run=run).values_list("content", flat=True).iterator(1):
            with gzip.open(io.BytesIO(packed), "rt", encoding="utf-8") as prompts:
                lines = (prompt.rstrip("\n") for prompt in prompts)
                if any(line == UNKNOWN_PROMPT or self._recogniser.finds_in(line) for line in lines):
                    return True
        return False

    @cached_property
    def _questions(self) -> list[tuple[str, tuple[str, ...]]]:
        return [question for version in self.versions for question in embedded_questions(version.spec)]

    @cached_property
    def _clusters(self) -> set[str]:
        return {cluster_of(question) for version in self.versions for question in version.spec.embedded_questions}

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(self._questions)

    @cached_property
    def _rounds(self) -> dict[SuiteVersion, Recogniser]:
        return {
            version: Recogniser(generated_questions(version.spec)) for version in self.versions if version.is_sealed
        }


def packed_prompts(prompts: Sequence[str]) -> list[bytes]:
    """The contents of a run's `ImportedPrompts`, each small enough for one short write."""
    parts = (prompts[start : start + _PROMPTS_A_ROW] for start in range(0, len(prompts), _PROMPTS_A_ROW))
    return [gzip.compress("\n".join(part).encode(), compresslevel=6) for part in parts]


def screen_imports(run_ids: Iterable[int] | None = None) -> None:
    """Make private each run of another tool that was asked a private question, and make the others public.

    Call it after a board's privacy has changed. It reads every stored prompt, so call it outside a transaction.
    """
    runs = Run.with_staged.filter(board__suite__status=SuiteVersion.Status.FOREIGN)
    runs = (runs if run_ids is None else runs.filter(pk__in=list(run_ids))).only("is_private", "board")
    secrets = Secrets()
    for run in list(runs):
        if (is_private := secrets.are_in(run)) != run.is_private:
            with transaction.atomic():
                lock_board(run.board)
                # A board that has turned private in the meantime may be the reason why this run is.
                if is_private or Secrets().versions == secrets.versions:
                    Run.with_staged.filter(pk=run.pk).update(is_private=is_private)
