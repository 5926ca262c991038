"""Progress and results in a terminal."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import box, progress
from rich.console import Console
from rich.table import Table

from evaluation.analysis.contamination import TITLES, outcomes
from evaluation.analysis.efficiency import EFFICIENCY_FIGURES
from evaluation.analysis.judge_check import FIGURE_TITLES, JudgeCheck
from evaluation.analysis.recommendation import seconds_text
from evaluation.formats.record import RunRecord
from evaluation.formats.schema import Usage
from evaluation.metrics import described
from evaluation.running.runner import Progress
from evaluation.statistics.intervals import Estimate
from leaderboard.catalog.reasoning import describe_reasoning
from leaderboard.runs.usage import count_reasoning_tokens

# Where no bar can be redrawn, as in a log file, progress is written this often.
_LINE_SECONDS = 10


def result_console() -> Console:
    """Names are printed as they are. Rich would take `[b]` for a style, and `:llama:` for an emoji."""
    return Console(markup=False, highlight=False, emoji=False)


def message_console() -> Console:
    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def progress_bar(console: Console, title: str) -> Iterator[Progress]:
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "predictions,",
        progress.TimeRemainingColumn(),
        "left",
        console=console,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=3600,
    )
    task = bar.add_task(title, total=None)
    last_line = time.monotonic()

    def update(done: int, total: int) -> None:
        nonlocal last_line
        bar.update(task, completed=done, total=total)
        left = bar.tasks[0].time_remaining
        if not console.is_terminal and left and time.monotonic() - last_line >= _LINE_SECONDS:
            console.print(f"{title}: {done}/{total} predictions, {timedelta(seconds=left)} left")
            last_line = time.monotonic()

    with bar:
        yield update


def print_result(console: Console, record: RunRecord) -> None:
    header = record.header
    scores, settings = header.scores, header.settings
    title = f"{header.model.name} on {header.suite.name} v{header.suite.version}, {header.protocol} protocol"
    console.print(title, style="bold")
    chat = "chat template" if settings.chat else None
    reasoning = describe_reasoning(settings.reasoning, settings.reasoning_tokens)
    conditions = ", ".join(
        filter(
            None,
            [header.model.loaded_as, settings.dtype, settings.device, chat, reasoning, f"{settings.engine} engine"],
        )
    )
    console.print(f"{header.prediction_count} predictions in {header.seconds:.1f} s ({conditions})")
    if header.experiment:
        console.print(f"With {header.experiment}.")
    if header.latency:
        median, slowest = map(seconds_text, (header.latency.median, header.latency.p95))
        console.print(f"The median reply took {median}, and 95% came within {slowest}.")
    if settings.engine_note:
        console.print(settings.engine_note)
    if settings.omitted:
        refuser = "The endpoint" if settings.endpoint else "Its chat template"
        console.print(f"{refuser} refused these settings, so they were left out: {', '.join(settings.omitted)}.")
    if settings.endpoint:
        console.print(_usage(header.usage))
    if reasoning_tokens := count_reasoning_tokens(record.predictions):
        console.print(f"It thinks before it answers: {reasoning_tokens:,} of the tokens that it wrote were reasoning.")
    elif settings.thinks:
        console.print("It thinks before it answers.")
    if header.judge_usage:
        console.print(f"Judged by {header.suite.judge}. {_usage(header.judge_usage)}")

    by_scenario = table_of("Scenario", "Measure", numbers=("Value", "95% interval"))
    for name, scenario in scores.scenarios.items():
        labels = iter([name, f"  {scenario.instances} instances", f"  chance {scenario.chance:.2f}"])
        for metric, estimate in scenario.metrics.items():
            # The rates of truncated, unparsed and unjudged replies are shown only when they are above zero.
            if estimate.value or metric not in ("truncated", "unparsed", "unjudged"):
                by_scenario.add_row(next(labels, ""), described(metric).title, *_cells(estimate))
        by_scenario.add_section()
    console.print(by_scenario)

    dimensions = table_of("Dimension", numbers=("Score", "95% interval", "Drop" if scores.drops else ""))
    for name in header.suite.dimensions:
        drop = f"{scores.drops[name].value:.3f}" if name in scores.drops else ""
        dimensions.add_row(name.capitalize(), *_cells(scores.dimensions.get(name)), drop)
    dimensions.add_row("Overall", *_cells(scores.overall), style="bold")
    console.print(dimensions)
    console.print("Dimension scores run from 0, which is guessing, to 1.")
    if header.contamination:
        evidence = table_of("Contamination", "Test", "Found", numbers=("p", "Reading"))
        for outcome in outcomes(header.contamination):
            p_value = "" if outcome.adjusted_p is None else f"{outcome.adjusted_p:.2g}"
            evidence.add_row(outcome.benchmark, TITLES[outcome.test], outcome.finding, p_value, outcome.reading)
        console.print(evidence)
        console.print("A signal is evidence and not a verdict, and its absence clears no model.")
    if header.efficiency:
        speed = table_of("Efficiency", numbers=("Value",))
        for figure in EFFICIENCY_FIGURES:
            if text := figure.written(header.efficiency):
                speed.add_row(figure.title, text)
        console.print(speed)
        console.print(f"Compare these only with figures from: {header.efficiency.conditions}.")


def print_judge_check(console: Console, check: JudgeCheck) -> None:
    console.print(f"{check.judge} against people's labels", style="bold")
    console.print(_usage(check.usage))
    table = table_of("Labels", "Measure", numbers=("Value", "95% interval"))
    for name, agreement in check.sets.items():
        labels = iter([name, f"  {agreement.items} items"])
        for figure, estimate in agreement.figures.items():
            table.add_row(next(labels, ""), FIGURE_TITLES[figure], *_cells(estimate))
        table.add_section()
    console.print(table)
    console.print("A coin agrees with people half the time. A fair judge prefers the first shown half the time.")
    console.print("Bias towards length is how much more often than people it picks the longer reply.")


def printable(text: str) -> str:
    """A reply or a file must not send commands to the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def printable_line(line: str) -> str:
    """A name from a file must not be able to forge a further line either."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def _usage(usage: Usage) -> str:
    if usage.input_tokens is None or usage.output_tokens is None:
        return f"{usage.requests:,} requests. The endpoint did not report the tokens of all of them."
    cost = "" if usage.cost is None else f", costing {usage.cost:.4f}"
    return f"{usage.requests:,} requests: {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out{cost}."


def table_of(*labels: str, numbers: tuple[str, ...]) -> Table:
    table = Table(*labels, box=box.SIMPLE_HEAD)
    for heading in numbers:
        table.add_column(heading, justify="right")
    return table


def _cells(estimate: Estimate | None) -> tuple[str, str]:
    if estimate is None:
        return "not measured", ""
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:.2f}" if estimate.value > 1 else f"{estimate.value:.3f}", ""
    return f"{estimate.value:.3f}", f"{estimate.low:.3f} to {estimate.high:.3f}"
