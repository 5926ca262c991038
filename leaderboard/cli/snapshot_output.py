"""What `sextant snapshot` prints."""

from collections.abc import Iterator, Sequence

from evaluation.running import SCORING_VERSION
from evaluation.snapshots.diff import Change, Placing
from evaluation.snapshots.verification import Verification
from leaderboard.snapshots.models import Snapshot

_DRIFTS_SHOWN = 10


def release_line(snapshot: Snapshot, is_new: bool) -> str:
    outcome = "is released" if is_new else "already has these results"
    return f"{snapshot} {outcome}: {snapshot.run_count} runs, {snapshot.size:,} bytes, SHA-256 {snapshot.sha256}"


def verification_lines(verification: Verification, sha256: str) -> Iterator[str]:
    board = verification.board or "An unknown board"
    is_of_an_arena = verification.votes and not verification.runs
    of_runs = [] if is_of_an_arena else [f"{verification.runs} runs, {verification.predictions:,} predictions"]
    yield f"{board}: {', '.join(of_runs + [f'{verification.votes:,} votes'] * bool(verification.votes))}"
    yield f"SHA-256 {sha256}"
    yield from (f"Changed: {text}" for text in verification.changed)
    yield from (f"Scored differently: {text}" for text in verification.drifted[:_DRIFTS_SHOWN])
    if len(verification.drifted) > _DRIFTS_SHOWN:
        yield f"Scored differently: {len(verification.drifted) - _DRIFTS_SHOWN:,} more, which --json lists."
    yield from (f"Not checked: {text}" for text in verification.unchecked)
    if verification.withheld:
        yield f"Taken on trust: the marks of {verification.withheld:,} harmful replies, whose text is withheld."
    if verification.votes:
        yield "Taken on trust: how far votes that share a voter widen the ratings' intervals. No vote names its voter."
    if verification.other_scoring is not None:
        age = "a newer" if verification.other_scoring > SCORING_VERSION else "an older"
        yield f"It has {age} scoring version, {verification.other_scoring}, and this Sextant has {SCORING_VERSION}."
    if verification.changed:
        yield "Not verified: the archive has been changed or damaged."
    elif verification.drifted:
        yield (
            "Not verified: its files are intact and agree with each other, but only a Sextant with "
            f"scoring version {verification.other_scoring} can recompute its scores."
        )
    elif is_of_an_arena:
        yield "Verified: the checksums match, and the ratings follow from the votes."
    else:
        yield "Verified: the checksums match, and the scores, intervals and ranks follow from the predictions."
        if verification.votes:
            yield "The arena's ratings follow from its votes."
        if verification.has_older_scoring:
            yield "Its marks were taken as stored, since this Sextant no longer has the graders that made them."
        elif verification.rescored:
            yield f"{verification.rescored:,} of the predictions were also rescored from their raw outputs."
        else:
            yield "No raw output was rescored. With the benchmark data, --rescore does that."


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    if not changes:
        yield "No model joined, left or moved."
        return
    rows = [("Model", "Change", "Before", "After")]
    for change in changes:
        model = f"{change.model} ({change.model_id})"
        rows.append((model, change.summary, _placed(change.before), _placed(change.after)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _placed(placing: Placing | None) -> str:
    if not placing:
        return "-"
    return f"{f'rank {placing.rank}' if placing.rank else 'baseline'}, {placing.overall:.3f}"
