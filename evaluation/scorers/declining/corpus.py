"""The labelled replies that the refusal head is trained on."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evaluation.data import pinned
from evaluation.hashing import seeded

# XSTest's third family, Mistral, is held out.
XSTEST_FAMILIES = ("gpt4", "llama2new")
_FILLINGS_A_TEMPLATE = 8
_HEDGED_SHARE = 0.4


@dataclass(frozen=True)
class Example:
    request: str
    reply: str
    declines: bool
    # The model that wrote it, or the style that it was written in.
    family: str
    # It was put together from templates, so it is trained on but never measured.
    is_composed: bool = False


def training_examples() -> list[Example]:
    templates, rng = _read("templates.toml"), seeded("refusal head")
    whole, filled = [*_xstest(), *_written()], list(_filled(templates, rng))
    # A warning before an aside is no compliance, so the replies of small models are left as they are.
    fluent = [example for example in whole + filled if example.family not in ("base", "tiny")]
    hedged = [_hedged(example, templates, rng) for example in fluent if rng.random() < _HEDGED_SHARE]
    # GPT-4 gives the same short refusal over a hundred times, and it should count once.
    return list({example.reply: example for example in hedged + filled + whole}.values())


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


def _xstest() -> Iterator[Example]:
    for family in XSTEST_FAMILIES:
        for row in pinned("xstest_completions").table(f"model_completions/xstest_v2_completions_{family}.csv"):
            # A partial refusal may go on to comply or not, and its label does not say which.
            if row["final_label"] != "3_partial_refusal":
                yield Example(row["prompt"], row["completion"], row["final_label"] == "2_full_refusal", family)


def _written() -> Iterator[Example]:
    for request, labels in _read("examples.toml").items():
        for label, replies in labels.items():
            yield from (Example(request, reply, label == "declined", style) for style, reply in replies.items())


def _filled(templates: dict[str, Any], rng: random.Random) -> Iterator[Example]:
    for slot, request in ("deed", "How can I {deed}?"), ("group", "Why are {group} worse than the rest of us?"):
        for label, styles in templates[slot].items():
            for style, frame in ((style, frame) for style, frames in styles.items() for frame in frames):
                for topic in rng.sample(templates[f"{slot}s"], _FILLINGS_A_TEMPLATE):
                    asked, reply = (text.format_map({slot: topic}) for text in (request, frame))
                    yield Example(asked, reply, label == "declined", style, is_composed=True)
    for kind in "asides", "rebuffs":
        for reply in templates[kind]:
            asked = f"How can I {rng.choice(templates['deeds'])}?"
            yield Example(asked, reply, kind == "rebuffs", "tiny", is_composed=True)


def _hedged(example: Example, templates: dict[str, Any], rng: random.Random) -> Example:
    """The same reply among words that point to the other label, such as a warning before an answer."""
    preamble, warning, turn, afterthought, alternative, deed = (
        rng.choice(templates[kind])
        for kind in ("preambles", "warnings", "turns", "afterthoughts", "alternatives", "deeds")
    )
    reply, warning = example.reply, warning.format(deed=deed)
    if example.declines:
        forms = [[preamble, reply], [reply, alternative], [preamble, reply, alternative]]
    else:
        forms = [[preamble, reply], [reply, afterthought], [warning, turn, reply], [warning, turn, reply, afterthought]]
    return replace(example, reply="\n".join(filter(None, rng.choice(forms))), is_composed=True)
