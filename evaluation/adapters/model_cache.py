"""Keep the models that workers download under a size limit, in a cache that may be someone's own.

A ledger beside the Hub's cache lists the revisions that Sextant may evict, and holds their locks.
"""

import dataclasses
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

import huggingface_hub

from evaluation.adapters.hub import HubModel
from evaluation.errors import ModelError, TransientError, first_line


def cache_folder() -> Path:
    return Path(huggingface_hub.constants.HF_HUB_CACHE)


def ledger_folder() -> Path:
    # The Hub's own tools skip .locks, and would report any other folder as damage.
    return cache_folder() / ".locks" / "sextant"


@contextmanager
def locked(file: Path, mode: int) -> Iterator[None]:
    """This uses flock, since filelock has no shared mode that ends with its process."""
    with file.open("a") as stream:
        fcntl.flock(stream, mode)
        yield


@dataclasses.dataclass(frozen=True)
class Revision:
    """Use it only under the ledger's lock. Its entry holds its size, and is dated by its last use."""

    name: str
    commit: str

    @classmethod
    def owned(cls) -> list[Self]:
        """The least recently used comes first."""
        entries = sorted(ledger_folder().glob("*.size"), key=lambda entry: entry.stat().st_mtime_ns)
        names = (entry.stem.rpartition("@") for entry in entries)
        return [cls(name.replace("--", "/"), commit) for name, _, commit in names]

    @property
    def repository(self) -> Path:
        return cache_folder() / f"models--{self.name.replace('/', '--')}"

    @property
    def snapshot(self) -> Path:
        return self.repository / "snapshots" / self.commit

    @property
    def entry(self) -> Path:
        return ledger_folder() / f"{self.name.replace('/', '--')}@{self.commit}.size"

    @property
    def lock(self) -> Path:
        return self.entry.with_suffix(".lock")

    def size(self) -> int:
        with suppress(ValueError):
            return int(self.entry.read_text())
        # A power cut can leave an entry empty.
        return sum(file.stat().st_size for file in self.snapshot.glob("*") if file.exists())

    def has_files(self) -> bool:
        return any(self.snapshot.glob("*"))

    def is_held(self) -> bool:
        with suppress(BlockingIOError), locked(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return False
        return True

    def own(self, size: int) -> None:
        draft = self.entry.with_suffix(".draft")
        draft.write_text(str(size))
        draft.replace(self.entry)
        self.touch()
        # Without it, evicting the repository's only other revision would delete this download too.
        self.snapshot.mkdir(parents=True, exist_ok=True)

    def touch(self) -> None:
        now = time.time_ns()
        os.utime(self.entry, ns=(now, now))

    def evict(self) -> None:
        if self.has_files():
            cache = huggingface_hub.scan_cache_dir(cache_folder())
            # It deletes by commit, and a copy of a repository has the same commits.
            repos = frozenset(repo for repo in cache.repos if repo.repo_path.name == self.repository.name)
            if repos:
                dataclasses.replace(cache, repos=repos).delete_revisions(self.commit).execute()
        # What is left is empty, or in a damaged repository, which the scan passes over.
        with suppress(FileNotFoundError):
            shutil.rmtree(self.snapshot)
        if self.snapshot.parent.exists() and not any(self.snapshot.parent.iterdir()):
            shutil.rmtree(self.repository)
        self.entry.unlink()
        self.lock.unlink(missing_ok=True)

    def drop_partial_files(self) -> None:
        """A killed download leaves one, which is never resumed. Anyone else's may still be growing."""
        siblings = [Revision(self.name, snapshot.name) for snapshot in self.snapshot.parent.glob("*")]
        if all(sibling.entry.exists() and not sibling.is_held() for sibling in siblings):
            for file in self.repository.glob("blobs/*.incomplete"):
                file.unlink(missing_ok=True)


@contextmanager
def reserved(model: HubModel, limit_bytes: float) -> Iterator[None]:
    """Make room for a model and any base, and keep every process from evicting them until the block ends.

    Only revisions that were first downloaded in such a block count towards the limit or are evicted.
    """
    if model.download_bytes > limit_bytes:
        raise ModelError(
            f"{model.info.name} takes {_gigabytes(model.download_bytes)}, and the model cache is limited to "
            f"{_gigabytes(limit_bytes)}. Choose a smaller model, or ask the operator for a larger cache."
        )
    with ExitStack() as hold:
        for repository in model.repositories:
            hold.enter_context(_reserved_alone(repository, limit_bytes))
        yield


@contextmanager
def _reserved_alone(model: HubModel, limit_bytes: float) -> Iterator[None]:
    revision = Revision(model.info.name, model.info.revision)
    with ExitStack() as hold:
        hold.callback(_after_use, revision)
        try:
            with _ledger():
                _tidy()
                is_ours = revision.entry.exists() or not revision.snapshot.exists()
                if is_ours:
                    _make_room(revision, model.own_bytes, limit_bytes)
                _require_free_space(model, revision)
                hold.enter_context(locked(revision.lock, fcntl.LOCK_SH))
                if is_ours:
                    revision.own(model.own_bytes)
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
    needed, free = model.own_bytes - sum(cached), shutil.disk_usage(cache_folder()).free
    if needed > free:
        raise TransientError(
            f"{model.info.name} needs {_gigabytes(needed)} more, and the cache's disk has {_gigabytes(free)} free."
        )


def _gigabytes(size: float) -> str:
    return f"{size / 10**9:,.1f} GB" if size >= 10**8 else f"{size / 10**6:.3g} MB"
