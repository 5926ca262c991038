"""The bytes of images and sounds, each in a file named after its SHA-256."""

import hashlib
from pathlib import Path
from typing import Literal

from evaluation.data import paths
from evaluation.data.files import written_whole
from evaluation.messages import Media


def store(kind: Literal["image", "audio"], content: bytes) -> Media:
    media = Media(kind, hashlib.sha256(content).hexdigest())
    if not path_of(media).is_file():
        with written_whole(path_of(media)) as stream:
            stream.write(content)
    return media


def path_of(media: Media) -> Path:
    return paths.home() / "media" / media.sha256
