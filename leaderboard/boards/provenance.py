"""What a reader takes away from a run: the command that repeats it, and a citation."""

import shlex

from evaluation import suites
from evaluation.formats.schema import RunHeader
from evaluation.snapshots import layout
from leaderboard.runs.models import Run
from leaderboard.web.citations import bibtex


def is_shipped(header: RunHeader) -> bool:
    """Whether the suite's name gives this version of it, and not a later one."""
    return header.suite.name in suites.names() and header.suite.version == suites.get(header.suite.name).version


def command(header: RunHeader) -> str:
    model, settings, experiment = header.model, header.settings, header.experiment
    options = {
        "--suite": header.suite.name if is_shipped(header) else layout.SUITE,
        "--revision": model.source == "hub" and model.pinned_revision,
        "--base-url": settings.endpoint,
        "--dtype": settings.dtype,
        "--engine": settings.forced_engine,
        "--protocol": header.protocol != "likelihood" and header.protocol,
        "--judge": header.suite.judge and header.suite.judge.model,
        "--reasoning": settings.reasoning != "auto" and settings.reasoning,
        "--reasoning-tokens": settings.reasoning_tokens,
        "--limit": header.limit,
        "--name": model.loaded_as and model.name,
        "--system": experiment.system,
        "--shots": experiment.shots is not None and str(experiment.shots),
        "--temperature": experiment.temperature,
        "--repeats": experiment.repeats > 1 and experiment.repeats,
    }
    words = [word for option, value in options.items() if value for word in (option, str(value))]
    # An endpoint that is told to chat does not fall back on running text for its log-probabilities.
    finds_own_format = model.source == "api" and settings.chat and header.protocol == "likelihood"
    if (model.has_chat_template or model.source == "api") and not finds_own_format:
        words.append("--chat" if settings.chat else "--no-chat")
    # Left to itself, a router may choose another provider.
    name = model.loaded_as or model.name
    name = f"{name}@{settings.upstream}" if settings.upstream and "@" not in name else name
    # After "--", a name that starts with a dash is not read as an option.
    words = [*words, "--", name] if name.startswith("-") else [name, *words]
    return shlex.join(["sextant", "evaluate", *words])


def citation(run: Run, url: str) -> str:
    header, suite = run.header, run.header.suite
    return bibtex(
        run.sha256,
        title=f"{header.model.name} on the {suite.title} suite, version {suite.version}",
        year=header.finished_at.year,
        note=f"Revision {header.model.revision[:12]}, {header.protocol} protocol, record {run.sha256[:12]}",
        url=url,
    )
