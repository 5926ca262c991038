"""The ledger of the revisions in the Hub's cache that Sextant may evict, and their locks."""

import dataclasses
import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

import huggingface_hub


def cache_folder() -> Path:
    return Path(huggingface_hub.constants.HF_HUB_CACHE)


def ledger_folder() -> Path:
    # The Hub's own tools skip .locks, and would report any other folder as damage.
    return cache_folder() / ".locks" / "sextant"


@contextmanager
def locked(file: Path, mode: int) -> Iterator[None]:
    """flock, since filelock has no shared mode that ends with its process."""
    with file.open("a") as stream:
        fcntl.flock(stream, mode)
        yield


@dataclasses.dataclass(frozen=True)
class Revision:
    """Use only under the ledger's lock. Its entry holds its size, and is dated by its last use."""

    name: str
    commit: str

    @classmethod
    def owned(cls) -> list[Self]:
        """Least recently used first."""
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
