"""PromptBench's three boards, from the Markdown tables in its documentation."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from evaluation.errors import DataError
from evaluation.published.sheets import Entry, Figure, Measure, Sheet, key_of

_SPELLINGS = {
    "MPRC": "MRPC",
    "TextFoller": "TextFooler",
    "SQuAD V2": "SQuAD v2",
    "GPT3.5 -Turbo": "GPT3.5-Turbo",
    "Avg": "Average",
}
_FIGURE = re.compile(r"(-?\d+(?:\.\d+)?)(?:\s*±\s*(\d+(?:\.\d+)?))?")
_DROP = Measure("", "The share of its score that a model loses. Lower is better.", "drop rate", True, decimals=2)
_ACCURACY = Measure("", "", "accuracy (%)", top=100, decimals=2)
_DROPS = (
    "Each figure is a performance drop rate: the share of the score that is lost when the instruction is attacked. "
    "Lower is better, and below 0 the attack helped. The ± is a spread that the source does not define."
)
_GAPS = "An average covers only the data sets that the model has."
_AVERAGES = "The last row is the source's own, and not the plain mean of those above it."
_STYLES = "ZS is zero-shot and FS few-shot, worded as a task or as a role."
_SLIP = (
    "ChatGPT's arithmetic is shown as published, but is probably a slip: "
    "the paper and the board's own overall figure both imply two points more."
)
# The header, then the rows.
_Grid = Sequence[Sequence[str]]


class _Page:
    def __init__(self, texts: Mapping[str, str], name: str) -> None:
        self._path = f"docs/leaderboard/{name}.md"
        self._grids: dict[str, list[list[str]]] = {}
        heading = ""
        for line in map(str.strip, texts[self._path].split("\n")):
            if line.startswith("#"):
                heading = line.lstrip("# ").lower()
            elif line.startswith("|") and not re.fullmatch(r"[|:\s-]+", line):
                cells = (cell.strip() for cell in line[1:].removesuffix("|").split("|"))
                self._grids.setdefault(heading, []).append([_SPELLINGS.get(cell, cell) for cell in cells])

    def grid(self, heading: str) -> _Grid:
        if len(grid := self._grids.get(heading.lower(), [])) < 2:
            raise DataError(f"{self._path} has no table under the heading {heading!r}.")
        for row in grid:
            if len(row) != len(grid[0]):
                raise DataError(f"In {self._path}, the row {row[0]!r} has {len(row)} cells, not {len(grid[0])}.")
        return grid

    def sheet(self, title: str, note: str, grid: _Grid, template: Measure, heading: str = "Model") -> Sheet:
        header, *rows = grid
        measures, entries = [replace(template, title=name) for name in header[1:]], []
        for name, *cells in rows:
            known = {measure.key: cell for measure, cell in zip(measures, cells, strict=True) if cell not in ("", "-")}
            figures = {key: self._figure(cell, name) for key, cell in known.items()}
            entries.append(Entry(name, figures, is_average=name == "Average"))
        if has_headline := measures[-1].title == "Average":
            measures.insert(0, measures.pop())
        return Sheet(title, note, measures, entries, heading, has_headline=has_headline, profile=template.unit)

    def _figure(self, cell: str, row: str) -> Figure:
        if not (match := _FIGURE.fullmatch(cell)):
            raise DataError(f"In {self._path}, the row {row!r} has {cell!r}, which is not a figure.")
        return Figure(float(match[1]), float(match[2]) if match[2] else None)


def adversarial_prompts(texts: Mapping[str, str]) -> list[Sheet]:
    page = _Page(texts, "advprompt")
    return [
        page.sheet(title, f"{_DROPS} {note}", page.grid(source), _DROP, heading)
        for title, source, heading, note in [
            ("Models by data set", "All results of LLMs", "Model", _GAPS),
            ("Models by attack", "Attack results view by models", "Model", _AVERAGES),
            ("Prompt styles by data set", "All results of prompts", "Prompt style", _STYLES),
            ("Data sets by attack", "Attack results view by datasets", "Data set", _AVERAGES),
        ]
    ]


def dyval(texts: Mapping[str, str]) -> list[Sheet]:
    page = _Page(texts, "dyval")
    sheets = [
        page.sheet("All levels", "Accuracy in per cent, over all four levels.", page.grid("All results"), _ACCURACY)
    ]
    for level in range(1, 5):
        title, note = f"Complexity {level}", f"Accuracy in per cent at level {level}, where 1 is easiest and 4 hardest."
        sheet = page.sheet(title, note, page.grid(title), _ACCURACY)
        sheets.append(_with_slip(sheet) if level == 1 else sheet)
    return sheets


def prompt_engineering(texts: Mapping[str, str]) -> list[Sheet]:
    """A sheet for each model, with methods as rows, so that sorting by a benchmark finds the best method."""
    page = _Page(texts, "pe")
    header, *rows = page.grid("All results")
    sheets = []
    for model, model_rows in groupby(rows, key=lambda row: row[0]):
        turned = list(zip(header[1:], *(row[1:] for row in model_rows), strict=True))
        note = f"The accuracy of {model} in per cent, with each way of prompting it. CoT is chain of thought."
        sheets.append(replace(page.sheet(model, note, turned, _ACCURACY, "Method"), model=model))
    return sheets


def _with_slip(sheet: Sheet) -> Sheet:
    key, entries = key_of("Arithmetic"), list(sheet.entries)
    for index, entry in enumerate(entries):
        if entry.name == "ChatGPT" and key in entry.figures:
            doubted = replace(entry.figures[key], doubt="probably a slip")
            entries[index] = replace(entry, figures={**entry.figures, key: doubted})
    return replace(sheet, entries=entries, note=f"{sheet.note} {_SLIP}")
