"""The evaluator subprocess. It ends when its standard input does."""

import os
import sys

from evaluation.adapters.isolated.messages import REQUESTS, Load, Reply
from evaluation.errors import ModelError


def main() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    # Whatever a library prints must not end up among the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(reply: Reply) -> None:
        print(reply.model_dump_json(), file=replies, flush=True)

    load = Load.model_validate_json(sys.stdin.buffer.readline())
    from evaluation.adapters.local.model import LocalModel

    try:
        model = LocalModel(load.checkpoint, load.options)
        send(Reply(setup=model.setup))
        for line in sys.stdin.buffer:
            send(Reply(turns=model.respond(REQUESTS.validate_json(line))))
    except ModelError as error:
        send(Reply(refusal=str(error)))


if __name__ == "__main__":
    main()
