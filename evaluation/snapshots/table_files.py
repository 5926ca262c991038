"""The table of scores as CSV and as Parquet. pyarrow is large, so it is imported only when it is used."""

import csv
import io
from collections.abc import Sequence
from contextlib import suppress

from evaluation.data import spreadsheets
from evaluation.errors import first_line
from evaluation.snapshots.layout import SCORES_CSV, SCORES_PARQUET, SnapshotError
from evaluation.snapshots.table import Field, Row

_MOST_CELLS = 10**7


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

    try:
        rows = csv.DictReader(io.StringIO(content.decode(), newline=""), restkey="further cells")
        return [{name: cell(name, text) for name, text in row.items()} for row in rows]
    except (UnicodeDecodeError, csv.Error) as error:
        raise SnapshotError(f"{SCORES_CSV} cannot be read ({first_line(error)}).") from error


def to_parquet(fields: Sequence[Field], rows: Sequence[Row]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"string": pa.string(), "integer": pa.int64(), "number": pa.float64()}
    table = pa.Table.from_pylist(rows, pa.schema([(field.name, types[field.type]) for field in fields]))
    pq.write_table(table, file := io.BytesIO(), compression="none", store_schema=False)
    return file.getvalue()


def from_parquet(content: bytes) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        if file.metadata.num_rows * file.metadata.num_columns > _MOST_CELLS:
            raise ValueError(f"it has more than {_MOST_CELLS:,} cells")
        return file.read(use_threads=False).to_pylist()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise SnapshotError(f"{SCORES_PARQUET} cannot be read ({first_line(error)}).") from error
