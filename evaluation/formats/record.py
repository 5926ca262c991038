"""A run record: a folder with run.json and compressed JSON Lines of predictions."""

import gzip
import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast

from pydantic import ValidationError

from evaluation.data.files import written_whole
from evaluation.data.limits import MB, UnreadableFileError, read_at_most
from evaluation.errors import RecordError, first_line
from evaluation.formats.schema import FORMAT_VERSION, Prediction, RunHeader, Scores

if TYPE_CHECKING:
    import pandas as pd

HEADER_FILE = "run.json"
PREDICTIONS_FILE = "predictions.jsonl.gz"
UNPACKED_BYTES = 1000 * MB


@dataclass(frozen=True, repr=False)
class RunRecord:
    header: RunHeader
    predictions: Sequence[Prediction]

    def __repr__(self) -> str:
        return f"<RunRecord of {self.header.model.name} on {self.header.suite.name}>"

    @property
    def scores(self) -> Scores:
        return self.header.scores

    def summary(self) -> dict[str, Any]:
        """What `sextant evaluate --json` prints. `overall` and `dimensions` are as in a board row."""
        header = self.header
        return {
            "model": header.model.name,
            "model_id": header.model_id,
            "revision": header.model.revision,
            "suite": header.suite.name,
            "suite_version": header.suite.version,
            **header.model_dump(
                mode="json", include={"protocol", "limit", "settings", "seconds", "usage", "efficiency"}
            ),
            **header.scores.model_dump(mode="json"),
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row for each prediction, with its first turn and its scores as columns."""
        import pandas as pd

        return pd.DataFrame(
            one.model_dump(exclude={"turns", "scores"}) | one.turns[0].model_dump() | one.scores
            for one in self.predictions
        )

    def save(self, folder: str | os.PathLike[str], *, replace: bool = False) -> Path:
        """Write the record. Another record in the same folder is replaced only if that is asked for."""
        folder = Path(folder)
        header = self.header.model_dump_json(indent=1).encode() + b"\n"
        try:
            if (folder / HEADER_FILE).is_file() and (folder / HEADER_FILE).read_bytes() == header:
                return folder
            if not (replace and folder.is_dir()):
                require_free(folder)
            # The header goes last, so a folder that has one is whole.
            with written_whole(folder / HEADER_FILE) as last, written_whole(folder / PREDICTIONS_FILE) as first:
                first.write(pack(self.predictions))
                last.write(header)
                # A full disk must show before either file is replaced.
                last.flush()
        except OSError as error:
            raise _unwritable(folder, error) from error
        return folder

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder)
        header = read_header(folder)
        try:
            with gzip.open(folder / PREDICTIONS_FILE) as stream:
                lines = read_at_most(cast(IO[bytes], stream), UNPACKED_BYTES, "it")
            if hashlib.sha256(lines).hexdigest() != header.predictions_sha256:
                raise RecordError(f"{folder / PREDICTIONS_FILE} does not match the checksum in {HEADER_FILE}.")
            return cls(header, from_lines(lines))
        except (OSError, EOFError, zlib.error, ValidationError, UnreadableFileError) as error:
            raise RecordError(f"Cannot read {folder / PREDICTIONS_FILE}: {first_line(error).rstrip('.')}.") from error


def read_header(folder: Path) -> RunHeader:
    file = folder / HEADER_FILE
    try:
        return parse_header(json.loads(file.read_bytes()), str(file))
    except (OSError, ValueError, RecursionError) as error:
        raise RecordError(f"Cannot read {file}: {first_line(error)}.") from error


def parse_header(fields: Any, file: str) -> RunHeader:
    version = fields.get("format_version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise RecordError(
            f"{file} has format version {version}, and this Sextant reads up to {FORMAT_VERSION}. Upgrade it."
        )
    try:
        return RunHeader.model_validate(fields)
    except ValidationError as error:
        raise RecordError(f"Cannot read {file}: {first_line(error)}.") from error


def require_free(folder: Path) -> None:
    """Make sure that a record can be saved in `folder`, before hours go into making it."""
    if (folder / HEADER_FILE).exists():
        raise RecordError(f"{folder} already holds the record of a run. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(folder, error) from error


def _unwritable(folder: Path, error: OSError) -> RecordError:
    return RecordError(f"Cannot write the record to {folder} ({error.strerror}).")


def to_lines(predictions: Iterable[Prediction]) -> bytes:
    return b"".join(prediction.model_dump_json().encode() + b"\n" for prediction in predictions)


def from_lines(lines: bytes) -> list[Prediction]:
    return [Prediction.model_validate_json(line) for line in lines.splitlines()]


def pack(predictions: Iterable[Prediction]) -> bytes:
    return gzip.compress(to_lines(predictions), mtime=0)


def unpack(content: bytes) -> list[Prediction]:
    return from_lines(gzip.decompress(content))
