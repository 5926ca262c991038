"""Any Python function from messages to text, as a model. A retrieval pipeline or an agent then needs no server."""

import asyncio
import hashlib
import inspect
import pkgutil
import re
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

from evaluation.adapters.backend import Backend
from evaluation.adapters.base import Generation, Keep, Request
from evaluation.adapters.hardware import library_versions
from evaluation.adapters.options import ModelSpec
from evaluation.adapters.own_modules import imported_sources
from evaluation.adapters.streams import threaded
from evaluation.errors import ModelError, first_line
from evaluation.formats.schema import ANSWER, ModelInfo, Settings, Setup, Turn
from evaluation.hashing import digest

SOURCE = "function"
Function = Callable[..., Any]


class FunctionModel:
    """The function gets a list of dictionaries with a `role` and a `content`, and returns its reply. It may be async.

    If it has a parameter named `temperature` or `seed`, it is given those of each reply that is drawn.

    >>> def parrot(messages):
    ...     return messages[-1]["content"]
    >>> FunctionModel(parrot, concurrency=4).setup.model.name
    'parrot'
    """

    def __init__(self, function: Function, *, concurrency: int = 1, named_in: ModuleType | None = None) -> None:
        if not callable(function):
            raise ModelError(f"{function!r:.80} is neither a function nor a model that load_model() gave.")
        self._function = function
        # Unless threads were asked for, the function runs where it was made, as a database connection may require.
        self.open_stream = partial(threaded, self._respond_to, concurrency) if concurrency > 1 else None
        self._parameters = inspect.signature(function).parameters
        self.samples = "temperature" in self._parameters
        self.reply_seconds: list[float] = []
        # A partial function goes by what it wraps, and a callable object by its class.
        defined = getattr(function, "func", function)
        defined = defined if hasattr(defined, "__name__") else type(defined)
        revision = digest(_revision(defined), named_in and _revision(named_in), _bound_values(function))
        self.setup = Setup(
            model=ModelInfo(name=defined.__name__.strip("<>"), revision=revision, source=SOURCE),
            settings=Settings(chat=True, logprobs=False, engine=SOURCE),
            libraries=library_versions(),
        )

    def respond(self, requests: Sequence[Request], keep: Keep | None = None) -> list[Turn]:
        if not self.open_stream:
            return [self._respond_to(request, keep) for request in requests]
        with self.open_stream() as stream:
            return [reply.result() for reply in [stream.submit(request, keep, 0) for request in requests]]

    def _respond_to(self, request: Request, keep: Keep | None) -> Turn:
        turn = self._turn(request)
        if keep:
            keep(request, turn)
        return turn

    def _turn(self, request: Request) -> Turn:
        name, asked = self.setup.model.name, f"the question that begins {request.prompt.final.question[:60]!r}"
        offered = asdict(request.sampling) if request.sampling else {}
        options = {option: value for option, value in offered.items() if option in self._parameters}
        started = time.perf_counter()
        try:
            reply = self._function([message.as_dict() for message in request.prompt.as_messages()], **options)
            if inspect.iscoroutine(reply):
                reply = asyncio.run_coroutine_threadsafe(reply, _event_loop()).result()
        except Exception as error:
            raise ModelError(f"{name} raised {type(error).__name__} on {asked}: {first_line(error)}") from error
        if not isinstance(reply, str):
            raise ModelError(f"{name} must return text, and returned {type(reply).__name__} for {asked}.")
        if request.purpose == ANSWER:
            self.reply_seconds.append(time.perf_counter() - started)
        text = reply.encode(errors="replace").decode()
        return request.written(Generation(text, text, "stop"), chat=True, examples=len(request.prompt.examples))


class FunctionBackend(Backend):
    """`python:MODULE:FUNCTION`, where the module is installed or in the current folder."""

    options = ("concurrency",)

    def open(self, spec: ModelSpec) -> FunctionModel:
        path, _, attribute = spec.model.partition(":")
        module = path.removesuffix(".py").replace("/", ".")
        sys.path.append(str(Path.cwd()))
        try:
            function = pkgutil.resolve_name(f"{module}:{attribute}")
        except Exception as error:
            raise ModelError(f"Cannot import {spec.model}: {first_line(error)}.") from error
        if not callable(function):
            raise ModelError(f"{spec.model} is not a function. Name one as python:MODULE:FUNCTION.")
        return FunctionModel(function, concurrency=spec.concurrency or 1, named_in=sys.modules[module])


def _revision(defined: Any) -> str:
    """A hash of its file and those that it imports, so that a run never goes on from the replies of older code."""
    try:
        home = inspect.getmodule(defined) or defined
        imported = [hashlib.sha256(source).hexdigest() for source in imported_sources(Path(inspect.getfile(home)))]
        return digest(inspect.getsourcelines(home)[0], inspect.getsource(defined), imported)
    except (OSError, TypeError):
        # Code that was typed at a prompt has no file to tell it from other code, so it is never taken for the same.
        return digest(time.time_ns())


def _bound_values(function: Any) -> str:
    """What tells two uses of the same code apart: a partial's arguments, and the settings of a closure or an object."""
    if isinstance(function, partial):
        # An object's address differs in every process.
        return re.sub(r" at 0x\w+", "", repr((function.args, function.keywords))) + _bound_values(function.func)
    held = dict(getattr(getattr(function, "__self__", function), "__dict__", {}))
    held |= inspect.getclosurevars(function).nonlocals if inspect.isfunction(function) else {}
    # A list or a dictionary is more often a cache or a log, which changes as the function runs.
    return repr({name: value for name, value in held.items() if isinstance(value, str | int | float | Path)})


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop serves every call, since an async client keeps its connections in the loop that made them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
