"""The files of one import, from a folder, a zip or an upload, and the limits on them."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path, PurePosixPath
from typing import IO, Any, Self, cast

from evaluation.data.archives import Archive, ArchiveLimits
from evaluation.data.limits import MB, UnreadableFileError, failing_as, parse_json, read_at_most, require_at_most

LIMITS = ArchiveLimits(members=20_000, unpacked_bytes=1000 * MB, depth=16)
# These limit what is parsed at once: a JSON file, or one line of a JSON Lines file.
JSON_BYTES = 200 * MB
LINE_BYTES = 10 * MB
# Values are counted too, because a parsed empty list takes twenty times the room that it does in a file.
JSON_VALUES = 10_000_000
LINES = 250_000

Opener = Callable[[str], AbstractContextManager[IO[bytes]]]
_READABLE = (".json", ".jsonl", ".jsonl.gz")


class Files:
    """The `paths` are relative, with forward slashes. A message names a file by `place` and its path."""

    def __init__(self, sizes: Mapping[str, int], opener: Opener, place: str = "") -> None:
        self._sizes = {path: size for path, size in sorted(sizes.items()) if _is_wanted(path)}
        self.paths = self._sizes.keys()
        self._open, self.place, self._bytes_read = opener, place, 0

    @classmethod
    def in_archive(cls, archive: Archive) -> Self:
        return cls(archive.sizes, archive.open, f"{archive.name}/")

    @classmethod
    def in_folder(cls, folder: Path, *, recursive: bool = True) -> Self:
        try:
            sizes = _walk(folder, recursive)
        except OSError as error:
            raise UnreadableFileError(f"Cannot read {error.filename or folder} ({error.strerror}).") from error
        files = cls(sizes, lambda path: (folder / path).open("rb"), "" if folder == Path() else f"{folder}/")
        if recursive:
            files._require_room_for(sum(files._sizes.values()))
        return files

    def name(self, path: str) -> str:
        return f"{self.place}{path}"

    def json(self, path: str) -> Any:
        name = self.name(path)
        require_at_most(name, self._sizes.get(path, 0), JSON_BYTES)
        with self._stream(path) as stream:
            content = self._charged(read_at_most(stream, JSON_BYTES, name))
        require_at_most(name, sum(map(content.count, (b",", b"[", b"{"))), JSON_VALUES, "values")
        return parse_json(content, name)

    def lines(self, path: str) -> Iterator[tuple[str, bytes]]:
        """Pairs of a line's name, for use in messages, and its bytes."""
        with self._stream(path) as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LINE_BYTES + 1), b""), start=1):
                name = f"{self.name(path)}, line {number},"
                require_at_most(self.name(path), number, LINES, "lines")
                require_at_most(name, len(line), LINE_BYTES)
                yield name, self._charged(line)

    @contextmanager
    def _stream(self, path: str) -> Iterator[IO[bytes]]:
        if path not in self.paths:
            raise UnreadableFileError(f"{self.name(path)} is missing.")
        unreadable = failing_as(UnreadableFileError, f"Cannot read {self.name(path)}", OSError, EOFError, zlib.error)
        with unreadable, self._open(path) as stream:
            yield cast(IO[bytes], gzip.open(stream)) if path.endswith(".gz") else stream  # noqa: SIM115

    def _charged(self, content: bytes) -> bytes:
        self._bytes_read += len(content)
        self._require_room_for(self._bytes_read)
        return content

    def _require_room_for(self, size: int) -> None:
        require_at_most(self.place.removesuffix("/") or "The import", size, LIMITS.unpacked_bytes, verb="unpacks to")


def beside(path: str, name: str) -> str:
    return str(PurePosixPath(path).parent / name)


def _is_wanted(path: str) -> bool:
    """macOS adds a hidden twin of every file to a zip."""
    return path.endswith(_READABLE) and not path.rpartition("/")[2].startswith("._")


def _walk(top: Path, recursive: bool) -> dict[str, int]:
    """Links to folders are not followed: HELM keeps one to its latest suite."""
    sizes, waiting, seen = {}, [top], 0
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                seen, path = seen + recursive, Path(entry.path).relative_to(top)
                require_at_most(str(top), seen, LIMITS.members, "files")
                if len(path.parts) > LIMITS.depth:
                    raise UnreadableFileError(f"{entry.path} is nested deeper than the limit of {LIMITS.depth} levels.")
                if entry.is_file():
                    sizes[path.as_posix()] = entry.stat().st_size
                elif recursive and entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                    waiting.append(Path(entry.path))
    return sizes
