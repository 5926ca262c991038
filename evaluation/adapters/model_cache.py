"""Keep the models that workers download under a size limit, in a cache that may be someone's own."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from evaluation.adapters.cached_revisions import Revision, cache_folder, ledger_folder, locked
from evaluation.adapters.hub import HubModel
from evaluation.errors import ModelError, TransientError, first_line


@contextmanager
def reserved(model: HubModel, limit_bytes: float) -> Iterator[None]:
    """Make room for a model, and keep every process from evicting it until the block ends.

    Only revisions that were first downloaded in such a block count towards the limit or are evicted.
    """
    if model.download_bytes > limit_bytes:
        raise ModelError(
            f"{model.info.name} takes {_gigabytes(model.download_bytes)}, and the model cache is limited to "
            f"{_gigabytes(limit_bytes)}. Choose a smaller model, or ask the operator for a larger cache."
        )
    revision = Revision(model.info.name, model.info.revision)
    with ExitStack() as hold:
        hold.callback(_after_use, revision)
        try:
            with _ledger():
                _tidy()
                is_ours = revision.entry.exists() or not revision.snapshot.exists()
                if is_ours:
                    _make_room(revision, model.download_bytes, limit_bytes)
                _require_free_space(model, revision)
                hold.enter_context(locked(revision.lock, fcntl.LOCK_SH))
                if is_ours:
                    revision.own(model.download_bytes)
        except OSError as error:
            raise TransientError(f"Cannot write to the model cache ({error.strerror or first_line(error)}).") from error
        yield


def _ledger() -> AbstractContextManager[None]:
    ledger_folder().mkdir(parents=True, exist_ok=True)
    return locked(ledger_folder() / "ledger.lock", fcntl.LOCK_EX)


def _after_use(revision: Revision) -> None:
    # The work is done, and a full disk must not undo it.
    with suppress(OSError), _ledger():
        _tidy()
        revision.touch()


def _tidy() -> None:
    for revision in Revision.owned():
        revision.drop_partial_files()
        # Nothing came of it. If the cache's owner downloads it later, it is theirs.
        if not (revision.has_files() or revision.is_held()):
            revision.evict()


def _make_room(wanted: Revision, size: int, limit_bytes: float) -> None:
    others = {revision: revision.size() for revision in Revision.owned() if revision != wanted}
    idle = [revision for revision in others if not revision.is_held()]
    excess = size + sum(others.values()) - limit_bytes
    if excess > sum(others[revision] for revision in idle):
        raise TransientError(
            f"The model cache has no room for {wanted.name} ({_gigabytes(size)}): models in use take too much of "
            f"its {_gigabytes(limit_bytes)}."
        )
    for revision in idle:
        if excess <= 0:
            break
        revision.evict()
        excess -= others[revision]


def _require_free_space(model: HubModel, revision: Revision) -> None:
    files = [revision.snapshot / name for name in model.files]
    cached = [file.stat().st_size for file in files if file.exists()]
    if len(cached) == len(files):
        return
    needed, free = model.download_bytes - sum(cached), shutil.disk_usage(cache_folder()).free
    if needed > free:
        raise TransientError(
            f"{model.info.name} needs {_gigabytes(needed)} more, and the cache's disk has {_gigabytes(free)} free."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**8 else f"{size / 10**6:.3g} MB"
