"""The table of scores, with a ranked row for each run, as CSV and as Parquet."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evaluation.adapters import baselines
from evaluation.analysis.standings import Entrant, Ranking, Standings
from evaluation.analysis.summary import RunSummary, Spread
from evaluation.data import spreadsheets
from evaluation.formats.schema import RunHeader, Scores
from evaluation.formats.suite import Suite
from evaluation.snapshots.layout import SCORES_CSV, SCORES_PARQUET, parsing
from evaluation.statistics.resampling import Floats

Row = dict[str, Any]
RANKS = ("rank", "rank_best", "rank_worst")
_BOUNDS = {"": "value", "_low": "low", "_high": "high"}
_MOST_CELLS = 10**7


@dataclass(frozen=True)
class Field:
    name: str
    # As Frictionless names it.
    type: Literal["string", "integer", "number"]
    description: str


def spread_of(suite: Suite, draws: Floats, steps: Sequence[float]) -> Spread:
    """The overall score's alone, from the dimensions' draws, so that a large board fits in memory."""
    return Spread.of(draws, steps).summed(np.array([dimension.weight for dimension in suite.dimensions.values()]))


def fields_of(suite: Suite) -> list[Field]:
    fields = [
        Field("rank", "integer", "Equal scores share the better rank. A baseline has none."),
        Field("rank_best", "integer", "The best rank that the data cannot rule out."),
        Field("rank_worst", "integer", "The worst rank that the data cannot rule out."),
        Field("model", "string", "Its name."),
        Field("model_id", "string", "The same on every site. It names the run's folder."),
    ]
    for name in ("overall", *suite.dimensions):
        fields += [
            Field(name, "number", f"The {name} score: 0 is chance and 1 is perfect."),
            Field(f"{name}_low", "number", "The low end of its 95% interval."),
            Field(f"{name}_high", "number", "The high end of its 95% interval."),
        ]
    return [
        *fields,
        Field("revision", "string", "A Hub commit, the hash of a folder, or the day on which an API was asked."),
        Field("source", "string", "hub, folder, api or baseline."),
        Field("endpoint", "string", "The API that answered. The model's identity is then the submitter's claim."),
        Field("parameters", "integer", "The model's size."),
        Field("licence", "string", "As its model card states."),
        Field("notice", "string", "Why a moderator flagged the run."),
    ]


def row_of(header: RunHeader, scores: Scores, notice: str) -> Row:
    model = header.model
    facts = {"revision": model.revision, "source": model.source, "licence": model.licence, "notice": notice}
    facts |= {"model": model.name, "model_id": header.model_id, "endpoint": header.settings.endpoint}
    estimates = {**scores.dimensions, "overall": scores.overall}
    return {
        **dict.fromkeys(RANKS),
        **{name: text or None for name, text in facts.items()},
        **{
            name + end: getattr(score, part, None) for name, score in estimates.items() for end, part in _BOUNDS.items()
        },
        "parameters": model.parameters,
    }


def ranked(runs: Sequence[tuple[Row, Spread]]) -> list[Row]:
    """Best first, with their ranks filled in. The baselines come last and take none."""
    rows = {_entrant(row, spread): row for row, spread in runs}
    standings = Standings({"overall": 1.0}, rows)
    for entrant, rank in Ranking(standings).ranks(standings.ranked).items():
        rows[entrant].update(zip(RANKS, (rank.place, rank.best, rank.worst), strict=True))
    return [rows[entrant] for entrant in standings.entrants]


def _entrant(row: Row, spread: Spread) -> Entrant:
    summary = RunSummary({"overall": {"value": row["overall"]}}, np.array([row["overall"]]), spread)
    return Entrant(row["model"], row["model_id"], row["model"], row["source"] == baselines.SOURCE, summary)


def as_in_csv(row: Row) -> Row:
    return {name: spreadsheets.inert(cell) for name, cell in row.items()}


def to_csv(fields: Sequence[Field], rows: Sequence[Row]) -> bytes:
    names = [field.name for field in fields]
    return spreadsheets.to_csv([names, *([row.get(name) for name in names] for row in rows)]).encode()


def from_csv(fields: Sequence[Field], content: bytes) -> list[Row]:
    """A cell that is not the number it should be stays text."""
    readers = {field.name: {"integer": int, "number": float, "string": str}[field.type] for field in fields}

    def cell(name: str, text: str) -> object:
        with suppress(ValueError, TypeError):
            return readers.get(name, str)(text) if text else None
        return text

    with parsing(SCORES_CSV, csv.Error):
        rows = csv.DictReader(io.StringIO(content.decode(), newline=""), restkey="further cells")
        return [{name: cell(name, text) for name, text in row.items()} for row in rows]


def to_parquet(fields: Sequence[Field], rows: Sequence[Row]) -> bytes:
    # pyarrow is large, so it is imported only when it is used.
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"string": pa.string(), "integer": pa.int64(), "number": pa.float64()}
    table = pa.Table.from_pylist(rows, pa.schema([(field.name, types[field.type]) for field in fields]))
    pq.write_table(table, file := io.BytesIO(), compression="none", store_schema=False)
    return file.getvalue()


def from_parquet(content: bytes) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with parsing(SCORES_PARQUET, pa.ArrowException, OSError):
        file = pq.ParquetFile(pa.BufferReader(content))
        if file.metadata.num_rows * file.metadata.num_columns > _MOST_CELLS:
            raise ValueError(f"it has more than {_MOST_CELLS:,} cells")
        return file.read(use_threads=False).to_pylist()
