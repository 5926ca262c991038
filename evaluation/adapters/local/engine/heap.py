"""Keep the process's memory from creeping up.

glibc cannot reuse a freed tensor's place for the next one once a small object has settled beside it,
so the heap grows by a gigabyte in a few hundred passes unless its holes are handed back.
"""

import ctypes
import platform

import psutil

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
# Pages that were handed back cost time when they are used again, so some growth is let be.
_SLACK_BYTES = 96 * 2**20


class Heap:
    def __init__(self) -> None:
        self._process = psutil.Process()
        self._floor = 0

    def tidy(self) -> None:
        if not _GLIBC:
            return
        resident = self._process.memory_info().rss
        self._floor = min(self._floor, resident)
        if resident > self._floor + _SLACK_BYTES:
            _GLIBC.malloc_trim(0)
            self._floor = self._process.memory_info().rss
