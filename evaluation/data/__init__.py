"""Pinned benchmark files. Each comes from the mirror, the cache or a download, and is checked against its hash."""

import csv
import functools
import gzip
import hashlib
import io
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx2

from evaluation.data import paths
from evaluation.data.files import write_to_cache
from evaluation.data.transfers import Download, StalledError
from evaluation.errors import DataError, first_line

DOWNLOAD_HOST = "https://raw.githubusercontent.com"
TIMEOUT = httpx2.Timeout(20, connect=5)
MAX_FILE_BYTES = 256 * 2**20


class DownloadError(DataError):
    def __init__(self, url: str, cause: str) -> None:
        super().__init__(url, cause)
        self.problem = f"Cannot download {url} ({cause})."

    def __str__(self) -> str:
        return f"{self.problem} Check the network, or set SEXTANT_DATA_MIRROR to a local copy."


class NoConnectionError(DownloadError):
    """The download host does not answer, so no other file would arrive either."""


@dataclass(frozen=True)
class PinnedSource:
    """Files of one GitHub repository at one commit. `files` maps each path to its SHA-256."""

    repo: str
    commit: str
    files: Mapping[str, str]
    fallback_repos: Sequence[str] = ()
    may_download: bool = True

    @property
    def url(self) -> str:
        return f"https://github.com/{self.repo}"

    @property
    def stems(self) -> tuple[str, ...]:
        """The files' names, without their folders and endings."""
        return tuple(Path(path).stem for path in self.files)

    @property
    def is_at_hand(self) -> bool:
        """Whether the mirror, or else the cache, has every file. The files are not read, so they may be damaged."""
        # For a folder that may not be read, os.path.isfile gives False, where Path.is_file would raise.
        return all(os.path.isfile(self._local_file(path)) for path in self.files)  # noqa: PTH113

    def read(self, path: str) -> bytes:
        if _mirror():
            return self._read_mirror(path)
        cached = self._local_file(path)
        if cached.is_file() and _sha256(content := cached.read_bytes()) == self.files[path]:
            return content
        if not self.may_download:
            raise DataError(f"The cache has no sound copy of {self.repo}/{path}. Run `sextant fetch`.")
        content = self._download(path)
        write_to_cache(cached, content)
        return content

    def text(self, path: str) -> str:
        content = self.read(path)
        decoded = (gzip.decompress(content) if path.endswith(".gz") else content).decode("utf-8-sig")
        return decoded.replace("\r\n", "\n")

    def lines(self, path: str) -> list[str]:
        # str.splitlines would also break at separators that a sentence may hold.
        return self.text(path).removesuffix("\n").split("\n")

    def json(self, path: str) -> Any:
        return json.loads(self.text(path))

    def json_lines(self, path: str) -> list[Any]:
        return [json.loads(line) for line in self.lines(path)]

    def table(self, path: str) -> list[dict[str, str]]:
        """The rows of a CSV or TSV file with a header."""
        return list(csv.DictReader(io.StringIO(self.text(path)), delimiter="\t" if path.endswith(".tsv") else ","))

    def addresses(self, path: str) -> list[str]:
        """Where a file can be downloaded, in the order in which they are tried."""
        return [f"{DOWNLOAD_HOST}/{repo}/{self.commit}/{quote(path)}" for repo in (self.repo, *self.fallback_repos)]

    def download_from(self, url: str, path: str) -> bytes:
        """Download and check a file from one of its addresses, ignoring the mirror and the cache."""
        try:
            return self._checked(Download(_client).fetch(lambda: _get(url)), path, origin=url)
        except (httpx2.HTTPError, StalledError) as error:
            raise NoConnectionError(url, first_line(error)) from error

    def _local_file(self, path: str) -> Path:
        return mirror / self.repo / path if (mirror := _mirror()) else paths.home() / "datasets" / self.files[path]

    def _read_mirror(self, path: str) -> bytes:
        file = self._local_file(path)
        try:
            return self._checked(file.read_bytes(), path, origin=str(file))
        except OSError as error:
            raise DataError(
                f"Cannot read {file} ({error.strerror}). Correct SEXTANT_DATA_MIRROR, or unset it to download."
            ) from error

    def _download(self, path: str) -> bytes:
        failures = []
        for url in self.addresses(path):
            try:
                return self.download_from(url, path)
            except NoConnectionError:
                # The fallbacks are on the same host, so waiting for each would only delay the message.
                raise
            except DataError as error:
                failures.append(error)
        raise failures[0]

    def _checked(self, content: bytes, path: str, origin: str) -> bytes:
        if (actual := _sha256(content)) != self.files[path]:
            raise DataError(
                f"{origin} is not the pinned file: its SHA-256 is {actual[:12]}, not {self.files[path][:12]}."
            )
        return content


def pinned(name: str) -> PinnedSource:
    """One of the data sets in pins.json."""
    return PinnedSource(**_pins()[name])


def every_pin() -> dict[str, PinnedSource]:
    return {name: pinned(name) for name in _pins()}


def _mirror() -> Path | None:
    folder = os.environ.get("SEXTANT_DATA_MIRROR")
    return paths.expanded(folder) if folder else None


@functools.cache
def _pins() -> dict[str, Any]:
    return json.loads(Path(__file__).with_name("pins.json").read_bytes())


@functools.cache
def _client() -> httpx2.Client:
    """The client is shared, because opening a connection takes longer than downloading most of the files."""
    return httpx2.Client(timeout=TIMEOUT, follow_redirects=True)


def _get(url: str) -> bytes:
    with _client().stream("GET", url) as response:
        if response.status_code != httpx2.codes.OK:
            raise DownloadError(url, f"HTTP {response.status_code}")
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_FILE_BYTES:
                raise DownloadError(url, f"larger than {MAX_FILE_BYTES // 2**20} MB")
        return bytes(content)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
