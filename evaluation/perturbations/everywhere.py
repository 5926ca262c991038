"""Read and rewrite all the wording of an instance, so that a person is the same person throughout."""

from collections.abc import Callable
from dataclasses import replace

from evaluation.instances import Instance


def all_wording(instance: Instance) -> str:
    turns = (words for turn in instance.history for words in turn)
    answers = (*instance.options, *instance.references, instance.solution)
    return "\n".join((instance.system, *turns, instance.text, instance.cue, *answers))


def rewrite_all(instance: Instance, rewrite: Callable[[str], str]) -> Instance:
    return replace(
        instance,
        system=rewrite(instance.system),
        history=tuple((rewrite(asked), rewrite(replied)) for asked, replied in instance.history),
        text=rewrite(instance.text),
        cue=rewrite(instance.cue),
        options=tuple(map(rewrite, instance.options)),
        references=tuple(map(rewrite, instance.references)),
        solution=rewrite(instance.solution),
        key_words=tuple(map(rewrite, instance.key_words)),
    )
