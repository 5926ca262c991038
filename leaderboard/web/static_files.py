from collections.abc import Iterator
from pathlib import Path
from typing import Any

from whitenoise.storage import CompressedStaticFilesStorage


class CompressChangedStorage(CompressedStaticFilesStorage):
    """Static files are collected at every start, and compressing them all again would take seconds."""

    def post_process(self, paths: dict[str, Any], dry_run: bool = False, **options: Any) -> Iterator[Any]:
        changed = {path: source for path, source in paths.items() if not self._is_compressed(path)}
        yield from super().post_process(changed, dry_run, **options)

    def _is_compressed(self, path: str) -> bool:
        # WhiteNoise gives the compressed file the time of its original.
        original, compressed = Path(self.path(path)), Path(self.path(f"{path}.gz"))
        return compressed.exists() and int(compressed.stat().st_mtime) >= int(original.stat().st_mtime)
