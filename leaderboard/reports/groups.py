"""Sort records into groups that answered the same questions, since only those can be compared."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaluation.errors import RecordError
from evaluation.formats.record import HEADER_FILE, RunRecord
from evaluation.formats.schema import RunHeader
from evaluation.hashing import digest
from evaluation.running.aggregation import score_run


@dataclass(frozen=True)
class Group:
    # As on a board, no two are of the same model, and each has an overall score.
    records: Sequence[RunRecord]
    # The suite's dimensions that these runs did not measure.
    unmeasured: Sequence[str]

    @property
    def header(self) -> RunHeader:
        return self.records[0].header


def read_records(paths: Sequence[Path]) -> dict[Path, RunRecord]:
    """The records by folder, in the order given. A path is a record's folder, its run.json, or a folder of records."""
    records: dict[Path, RunRecord] = {}
    for path in paths:
        for folder in _folders(path):
            record = RunRecord.load(folder)
            if not any(record.header.suite.dimensions[name].weight for name in _measured(record)):
                origin = record.header.origin
                cause = f"{origin.tool} scored it" if origin else "it has too few instances"
                raise RecordError(f"The record in {folder} has no dimension to rank it by: {cause}.")
            if all(record.header != earlier.header for earlier in records.values()):
                records[folder.resolve()] = record
    return records


def grouped(records: Mapping[Path, RunRecord]) -> list[Group]:
    alike: dict[object, dict[Path, RunRecord]] = defaultdict(dict)
    for folder, record in records.items():
        header = record.header
        # The questions are compared, and not the limits, since a limit above every sample's size changes nothing.
        asked = frozenset(
            (prediction.scenario, prediction.instance_id, prediction.perturbation) for prediction in record.predictions
        )
        alike[header.suite_hash, header.protocol, header.scoring_version, asked, _measured(record)][folder] = record
    groups = []
    for members in alike.values():
        first = next(iter(members.values()))
        unmeasured = [name for name in first.header.suite.dimensions if name not in _measured(first)]
        groups.append(
            Group([_reweighted(member) if unmeasured else member for member in _told_apart(members)], unmeasured)
        )
    return groups


def _folders(path: Path) -> list[Path]:
    if path.name == HEADER_FILE and path.is_file():
        return [path.parent]
    if (path / HEADER_FILE).is_file():
        return [path]
    if not (folders := sorted(file.parent for file in path.glob(f"*/{HEADER_FILE}"))):
        raise RecordError(f"There is no record at {path}. Name the folder that `sextant evaluate --out` wrote.")
    return folders


def _measured(record: RunRecord) -> tuple[str, ...]:
    return tuple(name for name in record.header.suite.dimensions if name in record.scores.dimensions)


def _told_apart(members: Mapping[Path, RunRecord]) -> list[RunRecord]:
    """A board ranks one run of a model, so several are named after their folders, or failing that numbered."""
    runs = Counter(record.header.model_id for record in members.values())
    namesakes = Counter((record.header.model_id, folder.name) for folder, record in members.items())
    renamed = []
    for number, (folder, record) in enumerate(members.items(), 1):
        model, model_id = record.header.model, record.header.model_id
        is_telling = namesakes[model_id, folder.name] == 1 and folder.name.isprintable() and len(folder.name) <= 40
        name = f"{model.name[:150]} ({folder.name if is_telling else f'record {number}'})"
        renamed.append(_with(record, model=model.model_copy(update={"name": name})) if runs[model_id] > 1 else record)
    return renamed


def _reweighted(record: RunRecord) -> RunRecord:
    """Turn the record into a run of a suite that has only the dimensions which it measured."""
    header = record.header
    kept = {name: header.suite.dimensions[name] for name in _measured(record)}
    total = sum(dimension.weight for dimension in kept.values())
    dimensions = {
        name: dimension.model_copy(update={"weight": dimension.weight / total}) for name, dimension in kept.items()
    }
    suite = header.suite.model_copy(update={"dimensions": dimensions})
    scores = header.scores.model_copy(update={"overall": score_run(suite, record.predictions).overall})
    return _with(record, suite=suite, suite_hash=digest(header.suite_hash, list(kept)), scores=scores)


def _with(record: RunRecord, **changes: Any) -> RunRecord:
    return replace(record, header=record.header.model_copy(update=changes))
