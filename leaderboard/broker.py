"""The serverless Celery transport: kombu's folder of messages, with each message appearing whole.

kombu creates a message's file and then writes it. A worker that picks it up in between, or after
the sender was killed, dies on the empty file.
"""

import time
import uuid
from pathlib import Path
from typing import Any

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    def __init__(self, connection: Any, **options: Any) -> None:
        self._folder = Path(connection.client.transport_options["folder"])
        for name in ("control", "drafts", "messages"):
            (self._folder / name).mkdir(parents=True, exist_ok=True)
        self.data_folder_in = str(self._folder / "messages")
        super().__init__(connection, **options)

    @property
    def control_folder(self) -> Path:
        return self._folder / "control"

    def _put(self, queue: str, message: Any, **options: Any) -> None:  # type: ignore[override]
        name = f"{time.time_ns()}_{uuid.uuid4()}.{queue}.msg"
        draft = self._folder / "drafts" / name
        draft.write_text(dumps(message), encoding="utf-8")
        draft.replace(self._folder / "messages" / name)


class Transport(filesystem.Transport):
    Channel = Channel
