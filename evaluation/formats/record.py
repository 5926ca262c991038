"""A run record: a folder with run.json and compressed JSON Lines of predictions."""

import gzip
import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from evaluation.data.files import written_whole
from evaluation.data.limits import MB, UnreadableFileError, parse_json, read_at_most
from evaluation.errors import RecordError, first_line
from evaluation.formats.schema import FORMAT_VERSION, Prediction, RunHeader, Scores

if TYPE_CHECKING:
    import pandas as pd

HEADER_FILE = "run.json"
PREDICTIONS_FILE = "predictions.jsonl.gz"
UNPACKED_BYTES = 1000 * MB


@dataclass(frozen=True, repr=False)
class RunRecord:
    """A record that was read keeps its bytes. Those are hashed, stored and exported, whatever fields come later."""

    header: RunHeader
    predictions: Sequence[Prediction]

    @classmethod
    def checksummed(cls, fields: Mapping[str, Any], predictions: Sequence[Prediction]) -> Self:
        """A new record, from all of its header's fields but the checksum."""
        lines = to_lines(predictions)
        header = RunHeader.model_validate({**fields, "predictions_sha256": hashlib.sha256(lines).hexdigest()})
        return cls(header, predictions).written_as(header.model_dump_json().encode(), lines)

    @classmethod
    def parse(cls, header_json: bytes, lines: bytes) -> Self:
        """From the bytes of a record that has been checked before."""
        return cls(RunHeader.model_validate_json(header_json), from_lines(lines)).written_as(header_json, lines)

    def written_as(self, header_json: bytes, lines: bytes) -> Self:
        vars(self).update(header_json=header_json, lines=lines)
        return self

    @cached_property
    def lines(self) -> bytes:
        """The predictions' file, uncompressed."""
        return to_lines(self.predictions)

    @cached_property
    def header_json(self) -> bytes:
        """run.json without its indentation."""
        checksum = {"predictions_sha256": hashlib.sha256(self.lines).hexdigest()}
        return self.header.model_copy(update=checksum).model_dump_json().encode()

    @property
    def sha256(self) -> str:
        """It identifies the record on every site and in every release."""
        return hashlib.sha256(self.header_json).hexdigest()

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
            **({"judge": header.suite.judge.model_dump()} if header.suite.judge else {}),
            **header.model_dump(
                mode="json", include={"protocol", "limit", "settings", "seconds", "usage", "judge_usage", "efficiency"}
            ),
            **header.model_dump(mode="json", include={"experiment", "latency"}),
            **header.scores.model_dump(mode="json"),
        }

    def to_frame(self) -> "pd.DataFrame":
        """One row for each prediction, with its first turn and its scores as columns."""
        import pandas as pd

        return pd.DataFrame(
            prediction.model_dump(exclude={"turns", "scores"}) | prediction.turns[0].model_dump() | prediction.scores
            for prediction in self.predictions
        )

    def save(self, folder: str | os.PathLike[str], *, replace: bool = False) -> Path:
        """Write the record. Another record in the same folder is replaced only if that is asked for."""
        folder = Path(folder)
        header = header_file(from_json(self.header_json))
        try:
            # The same record is written again, since its predictions may have been damaged.
            is_same = (folder / HEADER_FILE).is_file() and (folder / HEADER_FILE).read_bytes() == header
            if not (is_same or (replace and folder.is_dir())):
                require_free(folder)
            # The header goes last, so a folder that has one is whole.
            with written_whole(folder / HEADER_FILE) as last, written_whole(folder / PREDICTIONS_FILE) as first:
                first.write(gzip.compress(self.lines, mtime=0))
                last.write(header)
                # A full disk must show before either file is replaced.
                last.flush()
        except OSError as error:
            raise _unwritable(folder, error) from error
        return folder

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        folder = Path(folder).parent if Path(folder).name == HEADER_FILE else Path(folder)
        fields = _read_fields(folder / HEADER_FILE)
        header = parse_header(fields, str(folder / HEADER_FILE))
        try:
            with gzip.open(folder / PREDICTIONS_FILE) as stream:
                lines = read_at_most(cast(IO[bytes], stream), UNPACKED_BYTES, "it")
            if hashlib.sha256(lines).hexdigest() != header.predictions_sha256:
                raise RecordError(f"{folder / PREDICTIONS_FILE} does not match the checksum in {HEADER_FILE}.")
            return cls(header, from_lines(lines)).written_as(to_json(fields), lines)
        except (OSError, EOFError, zlib.error, ValidationError, UnreadableFileError) as error:
            raise RecordError(f"Cannot read {folder / PREDICTIONS_FILE}: {first_line(error).rstrip('.')}.") from error


def header_file(fields: Any) -> bytes:
    return to_json(fields, indent=1) + b"\n"


def read_header(folder: Path) -> RunHeader:
    return parse_header(_read_fields(folder / HEADER_FILE), str(folder / HEADER_FILE))


def _read_fields(file: Path) -> Any:
    try:
        return parse_json(file.read_bytes(), "it")
    except (OSError, UnreadableFileError) as error:
        raise RecordError(f"Cannot read {file}: {first_line(error).rstrip('.')}.") from error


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
    return [Prediction.model_validate_json(line) for line in io.BytesIO(lines)]


def pack(predictions: Iterable[Prediction]) -> bytes:
    return gzip.compress(to_lines(predictions), mtime=0)


def unpack(content: bytes) -> list[Prediction]:
    return from_lines(gzip.decompress(content))
